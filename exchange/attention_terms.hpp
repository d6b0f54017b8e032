// The constants that an Attention layer is made of, for writing it as simpler operations.
#pragma once

#include <array>
#include <vector>

#include "framework/layer.hpp"

namespace caffe {

// Those of the queries, the keys, the values and the output. Each is the weights of an
// InnerProduct: a matrix, then a bias if the layer has them.
std::array<std::vector<Tensor>, 4> AttentionProjections(Layer<float>& layer);

// (queries, keys). Added to the scores, it hides from each query the keys that come after it.
Tensor CausalMask(int64_t queries, int64_t keys);

}  // namespace caffe
