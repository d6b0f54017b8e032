// PyTorch's modules as layers. Each is named as its module is, and takes its arrays, and with them
// its sizes, from a checkpoint.
#pragma once

#include <string>

#include "builder/nodes.hpp"
#include "models/checkpoint.hpp"

namespace caffe::families {

// Unlike builder::Values, it makes no copy.
inline builder::WeightSource Given(const Tensor& values) { return {"", values, {}}; }

builder::Convolution Conv2d(Checkpoint& arrays, const std::string& name);
// In place on `blob`.
builder::Graph BatchNorm2d(Checkpoint& arrays, const std::string& name, const std::string& blob);
// On the last axis.
builder::InnerProduct Linear(Checkpoint& arrays, const std::string& name);

// Gives the top a name of its own.
template <typename Layer>
Layer Into(const std::string& blob, Layer layer) {
  layer.param.add_top(blob);
  return layer;
}

// Shows the blob before it as an output of the net, though other layers read it too.
builder::Node Output(const std::string& name);

}  // namespace caffe::families
