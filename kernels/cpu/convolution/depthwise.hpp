// Convolution in which each channel has one filter of its own. Images have one or two spatial axes,
// and adjacent channels.
#pragma once

#include "kernels/cpu/convolution/placement.hpp"
#include "kernels/cpu/finish.hpp"

namespace caffe::kernels::cpu {

// finish(x * weights), laid out as `y` is. It copies the weights, unless their filters are
// adjacent.
void DepthwiseConvolve(const Context& context, const Placement& placement, const Tensor& x,
                       const Tensor& weights, const Finish& finish, const Tensor& y);

extern Tensor (*const DepthwiseWeightGradient)(const Context& context,
                                               const ConvolutionGeometry& geometry, const Tensor& x,
                                               const Tensor& dy);
// What that takes from the context beyond its result.
extern size_t (*const DepthwiseWeightGradientBytes)(const ConvolutionCall& call);

}  // namespace caffe::kernels::cpu
