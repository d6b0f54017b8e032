#pragma once

#include "kernels/convolution.hpp"
#include "kernels/cpu/finish.hpp"

namespace caffe::kernels::cpu {

// Whether each group's channels start on a word.
bool CanConvolveBytes(const ConvolutionGeometry& geometry, const QuantizedWeights& weights);

// y = finish(the products of the integers, summed). `x` is rounded first.
void ConvolveBytes(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                   const QuantizedWeights& weights, const Finish& finish, const Tensor& y);

}  // namespace caffe::kernels::cpu
