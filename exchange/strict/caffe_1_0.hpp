// What Caffe 1.0 can read.
#pragma once

#include <string>

#include <google/protobuf/message.h>

namespace caffe::strict {

bool IsCaffeLayerType(const std::string& type);

// Removes the later fields that change no result, such as a fork's choice of engine, and throws on
// any other.
void DropLaterFields(google::protobuf::Message* message);

}  // namespace caffe::strict
