#pragma once

#include "base/function_ref.hpp"
#include "kernels/cpu/image_rows.hpp"
#include "kernels/tiled.hpp"

namespace caffe::kernels::cpu {

// Computes a direct convolution of one group in tiles, on all threads, and hands each to `consume`
// with the part of the windows' result that it is for. The sums have the bits of DirectConvolve's.
void ForEachTile(const Context& context, const Tensor& x, const ConvolutionStep& convolution,
                 const PoolingGeometry& windows,
                 FunctionRef<void(const ImageRows&, const ImagePart&)> consume);

}  // namespace caffe::kernels::cpu
