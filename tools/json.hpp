#pragma once

#include <fmt/format.h>

#include "io/text/json.hpp"

namespace caffe {

inline void PrintJson(const Json& value) { fmt::print("{}", JsonLine(value)); }

}  // namespace caffe
