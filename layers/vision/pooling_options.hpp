#pragma once

#include <vector>

#include "kernels/pooling.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// One for each spatial axis.
using PoolingAxes = std::vector<kernels::PoolingAxis>;

// The windows that `param` gives over that spatial size. Their number is not set yet. Throws on
// options that are missing, given twice or out of range.
PoolingAxes PoolingAxesOf(const PoolingParameter& param, const Shape& size);

// Whether the last window may overhang the padding.
bool RoundsUp(const PoolingParameter& param);

bool IsPadded(const PoolingAxes& axes);

// The value of `member` for each axis.
Shape Each(const PoolingAxes& axes, int64_t kernels::PoolingAxis::*member);

}  // namespace caffe
