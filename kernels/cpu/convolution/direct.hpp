// Convolution as matrix products on views of the image's patches. It takes any geometry and any
// number of axes. Results are channels-last, and no tensor is empty. Narrow words are packed along
// what is summed over: the channels, or for the weights' gradient the batch.
#pragma once

#include "base/function_ref.hpp"
#include "kernels/convolution.hpp"
#include "kernels/cpu/block_product.hpp"
#include "kernels/cpu/convolution/packed_filters.hpp"

namespace caffe::kernels::cpu {

void DirectConvolve(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                    FunctionRef<GroupFilters(int64_t group)> filters, Words words,
                    const Finish& finish, const Tensor& y);

void DirectInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                         const Tensor& dy, const Tensor& weights, Words words, const Tensor& dx);

Tensor DirectWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                            const Tensor& x, const Tensor& dy, Words words);

// What one of those takes from the context beyond its result. The call's shapes count words.
size_t DirectScratchBytes(const ConvolutionCall& call);

}  // namespace caffe::kernels::cpu
