// PyTorch's modules as layers. Each layer is named after its module, and takes its weights, and
// hence its sizes, from a checkpoint.
#pragma once

#include <string>
#include <vector>

#include "builder/nodes.hpp"
#include "models/checkpoint.hpp"
#include "models/config.hpp"

namespace caffe::families {

// The equivalent of PyTorch's momentum. Caffe stores running sums and their total weight, which
// with this momentum tends to 10. A power of two near that avoids any rounding.
constexpr float kBatchNormMomentum = 0.9F;
constexpr float kBatchNormTotal = 8;

Tensor Times(double factor, const Tensor& array);
// Unlike builder::Values, it makes no copy.
inline builder::WeightSource Given(const Tensor& values) { return {"", values, {}}; }

builder::Convolution Conv2d(Checkpoint& arrays, const std::string& name);
// In place on `blob`.
builder::Graph BatchNorm2d(Checkpoint& arrays, const std::string& name, const std::string& blob);
// On the last axis.
builder::InnerProduct Linear(Checkpoint& arrays, const std::string& name);
builder::AnyLayer LayerNorm(Checkpoint& arrays, const std::string& name, float epsilon);
builder::AnyLayer Embedding(Checkpoint& arrays, const std::string& name);
// One layer, with no name yet, for several linear modules, whose names follow `prefix`.
// `projections` give the queries, the keys and the values, together or one each.
builder::AnyLayer SelfAttention(Checkpoint& arrays, const std::string& prefix,
                                const std::vector<std::string>& projections,
                                const std::string& output, int heads, float dropout);
// The pooler of BERT and ViT: from the tokens to the blob "pooler_output".
builder::Graph Pooler(Checkpoint& arrays);

// These run in place.
builder::AnyLayer Gelu(bool by_tanh);
builder::AnyLayer ActivationOf(const Config& config);
builder::Graph DropoutOf(float ratio);  // No layer, for a ratio of 0.

// Gives the top a name of its own.
template <typename Layer>
Layer Into(const std::string& blob, Layer layer) {
  layer.param.add_top(blob);
  return layer;
}

// Makes the preceding blob an output of the net, even though other layers read it too.
builder::Node Output(const std::string& name);

}  // namespace caffe::families
