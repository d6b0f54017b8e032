#pragma once

#include <map>
#include <string>

#include "base/tensor.hpp"

namespace caffe {

// The arrays of a PyTorch state_dict under the keys LAYER.I, where LAYER is the module's name:
//   - `weight` and `bias` are a layer's blobs, in that order;
//   - an int8 `weight` takes the `weight_scale` beside it and any `weight_zero_point`, and a uint8
//     one takes both: one value, or one for each output;
//   - a module with `running_mean` and `running_var` is a BatchNorm: those two, a 1, and then any
//     `weight` and `bias`. Its `num_batches_tracked` is dropped;
//   - a MultiheadAttention has its `in_proj_weight` and `in_proj_bias`, then those of `out_proj`;
//   - a key that ends in a number stays as it is;
//   - any other array is the one blob of a layer that has the whole key as its name.
// Throws if two arrays would be the same blob.
std::map<std::string, Tensor> WithBlobIndices(std::map<std::string, Tensor> arrays);

// Whether the key is LAYER.I.
bool HasBlobIndex(const std::string& key);

}  // namespace caffe
