#pragma once

#include <string>

#include "exchange/onnx.pb.h"

namespace caffe::from_onnx {

// What the model's author would call the node: "layer1_0_conv1" for one with the weights
// "layer1.0.conv1.weight", or named "/layer1/layer1.0/conv1/Conv". It need not be unique.
std::string LayerNameFor(const onnx::NodeProto& node);

}  // namespace caffe::from_onnx
