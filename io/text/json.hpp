#pragma once

#include <string>

#include <nlohmann/json.hpp>

namespace caffe {

// Keeps its keys in the order they were added.
using Json = nlohmann::ordered_json;

// One line. Names in a prototxt need not be UTF-8, so bad bytes are replaced. A number that is not
// finite becomes null.
inline std::string JsonLine(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace caffe
