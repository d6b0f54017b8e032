#pragma once

#include <cstdint>
#include <string_view>

#include <google/protobuf/message.h>

#include "base/function_ref.hpp"
#include "io/weights/wire_reader.hpp"

namespace caffe {

// Serialises `message` as protobuf would, passing the bytes to `sink` in pieces, so there is no
// size limit. Long strings and floating-point arrays are not copied.
void WriteWire(const google::protobuf::Message& message, FunctionRef<void(std::string_view)> sink,
               uint64_t piece = kWirePiece);

}  // namespace caffe
