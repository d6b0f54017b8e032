// Convolution by oneDNN, versions 2 and 3: all that the project uses of it. Images are dense and
// channels-last, and weights plain.
#pragma once

#include <optional>

#include "kernels/convolution.hpp"

namespace caffe::kernels::cpu {

// Each returns an undefined tensor where oneDNN has no tuned, accurate code for the sizes.

Tensor OneDnnConvolve(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                      const Tensor& weights, const Shape& y_shape, KernelCache* cache);

Tensor OneDnnInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                           const Tensor& dy, const Tensor& weights, const Shape& x_shape,
                           KernelCache* cache);

Tensor OneDnnWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                            const Tensor& x, const Tensor& dy, KernelCache* cache);

// What one of those takes from the context beyond its result; nothing if it would not run.
std::optional<size_t> OneDnnScratchBytes(const ConvolutionCall& call);

}  // namespace caffe::kernels::cpu
