#pragma once

#include "framework/net.hpp"

namespace caffe {

// Warns of each layer that is to learn from weights that are all zero for want of a filler.
template <typename Dtype>
void WarnOfZeroWeights(const Net<Dtype>& net);

}  // namespace caffe
