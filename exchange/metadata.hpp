// A net's `class_name` and `preprocessing` in the metadata of an ONNX model: "class_names", a JSON
// list, and "doppio.preprocessing", that field of a NetParameter in protobuf's JSON.
#pragma once

#include "exchange/onnx.pb.h"
#include "proto/caffe.pb.h"

namespace caffe {

// Adds no entry for what the net lacks.
void AddMetadata(const NetParameter& net, onnx::ModelProto* model);

// A net with only those two fields. Other programs use "class_names" too, so it is ignored unless
// it is a list of strings within 4 MiB.
NetParameter MetadataOf(const onnx::ModelProto& model);

}  // namespace caffe
