#pragma once

#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace caffe {

// Keeps its keys in the order they were added.
using Json = nlohmann::ordered_json;

// One line. Names in a prototxt need not be UTF-8, so bad bytes are replaced.
inline std::string JsonLine(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

inline void PrintJson(const Json& value) { fmt::print("{}", JsonLine(value)); }

}  // namespace caffe
