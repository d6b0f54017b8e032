// Convolution of images in which each channel has one filter of its own. Images are channels-last.
#pragma once

#include "kernels/convolution.hpp"
#include "kernels/cpu/finish.hpp"

namespace caffe::kernels::cpu {

// to = finish(from * weights); or with `transposed`, from dy to dx.
extern void (*const DepthwiseConvolve)(const Context& context, const ConvolutionGeometry& geometry,
                                       bool transposed, const Tensor& from, const Tensor& weights,
                                       const Finish& finish, const Tensor& to);

extern Tensor (*const DepthwiseWeightGradient)(const Context& context,
                                               const ConvolutionGeometry& geometry, const Tensor& x,
                                               const Tensor& dy);

// What one of those takes from the context beyond its result.
extern size_t (*const DepthwiseScratchBytes)(const ConvolutionCall& call);

}  // namespace caffe::kernels::cpu
