#pragma once

#include <vector>

#include "framework/net.hpp"

namespace caffe {

// The learnable weights that forward passes change, such as BatchNorm's means, by index.
template <typename Dtype>
std::vector<int> StatisticsOf(const Net<Dtype>& net);

}  // namespace caffe
