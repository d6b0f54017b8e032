#pragma once

#include <cstdint>
#include <string_view>

#include <google/protobuf/message.h>

#include "base/function_ref.hpp"
#include "io/weights/wire_reader.hpp"

namespace caffe {

// Passes `sink` the bytes that protobuf would write, a part at a time, and so with no limit on
// their number. Long strings and lists of reals are not copied.
void WriteWire(const google::protobuf::Message& message, FunctionRef<void(std::string_view)> sink,
               uint64_t piece = kWirePiece);

}  // namespace caffe
