// A convolution fused with the kernel after or before it, and run tile by tile, so that the
// intermediate image stays in the cache and is never stored whole. Images have two spatial axes.
#pragma once

#include "kernels/convolution.hpp"
#include "kernels/pooling.hpp"

namespace caffe {
namespace kernels {

// The arguments of Convolve, except for its input.
struct ConvolutionStep {
  ConvolutionGeometry geometry;
  Filters filters;
  Epilogue epilogue;
};
inline ConvolutionStep On(const Context& context, const ConvolutionStep& step) {
  return {step.geometry, On(context, step.filters), On(context, step.epilogue)};
}

// Whether the next two kernels are faster than their unfused parts, when the first convolution has
// these shapes.
extern Kernel<bool(const Context&, const ConvolutionGeometry&, const Shape& x,
                   const Shape& weights)>
    GainsFromTiles;

// In both, the epilogue of `first` has only a scale, a shift and an activation.

// second(first(x)), where `second` has one filter for each channel.
extern Kernel<Tensor(const Context&, const Tensor& x, const ConvolutionStep& first,
                     const ConvolutionStep& second)>
    ConvolveTwice;

// MaxPool(first(x)), with the given rounding.
extern Kernel<Tensor(const Context&, const Tensor& x, const ConvolutionStep& first,
                     const PoolingGeometry&, const Rounding&)>
    ConvolveAndPool;

// The peak memory of the tiles, in addition to the first convolution's ConvolutionScratchBytes.
// `between` is the shape of that convolution's result, and `windows` are the second kernel's.
extern Kernel<size_t(const Context&, const Shape& between, const PoolingGeometry& windows)>
    TileBytes;

// convolution(x * gate), as after a squeeze-and-excitation. gate: (N, C, 1, 1). The convolution
// has one group and a kernel of 1 x 1, with no stride or padding. x may be held in bfloat16.
extern Kernel<Tensor(const Context&, const Tensor& x, const Tensor& gate,
                     const ConvolutionStep& convolution)>
    ConvolveGated;

// The windows of a convolution on images of this shape, as a PoolingGeometry.
PoolingGeometry WindowsOf(const ConvolutionGeometry& geometry, const Shape& x);

}  // namespace kernels
}  // namespace caffe
