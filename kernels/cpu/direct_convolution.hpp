// Convolution as matrix products on views of the image's patches. It takes any geometry and any
// number of axes. Results are channels-last, and no tensor is empty.
#pragma once

#include "kernels/convolution.hpp"
#include "kernels/cpu/finish.hpp"

namespace caffe::kernels::cpu {

void DirectConvolve(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                    const Tensor& weights, const Finish& finish, const Tensor& y);

void DirectInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                         const Tensor& dy, const Tensor& weights, const Tensor& dx);

Tensor DirectWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                            const Tensor& x, const Tensor& dy);

}  // namespace caffe::kernels::cpu
