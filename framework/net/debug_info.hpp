// The lines that `debug_info: true` logs, in Caffe's wording.
#pragma once

#include "framework/net.hpp"

namespace caffe {

template <typename Dtype>
void LogForward(const Net<Dtype>& net, int layer);

template <typename Dtype>
void LogBackward(const Net<Dtype>& net, int layer);

// After a whole backward pass.
template <typename Dtype>
void LogNorms(const Net<Dtype>& net);

}  // namespace caffe
