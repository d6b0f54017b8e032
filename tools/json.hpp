#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace caffe {

// Keeps its keys in the order they were added.
using Json = nlohmann::ordered_json;

// On one line of standard output. Names in a prototxt need not be UTF-8, so bad bytes are replaced.
inline void PrintJson(const Json& value) {
  fmt::print("{}\n", value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace caffe
