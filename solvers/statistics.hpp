#pragma once

#include <vector>

#include "framework/net.hpp"

namespace caffe {

// The indices of the learnable blobs that the forward pass updates, such as BatchNorm's means.
template <typename Dtype>
std::vector<int> StatisticsOf(const Net<Dtype>& net);

}  // namespace caffe
