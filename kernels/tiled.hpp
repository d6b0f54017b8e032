// A convolution and the kernel after or before it as one, tile by tile, so that the image between
// them is never held whole and stays in the cache. Images have two spatial axes.
#pragma once

#include "kernels/convolution.hpp"
#include "kernels/pooling.hpp"

namespace caffe {
namespace kernels {

// The arguments of Convolve, but for its input.
struct ConvolutionStep {
  ConvolutionGeometry geometry;
  Filters filters;
  Epilogue epilogue;
};
inline ConvolutionStep On(const Context& context, const ConvolutionStep& step) {
  return {step.geometry, On(context, step.filters), On(context, step.epilogue)};
}

// Whether the next two kernels gain on their parts, after a convolution of these shapes.
extern Kernel<bool(const Context&, const ConvolutionGeometry&, const Shape& x,
                   const Shape& weights)>
    GainsFromTiles;

// In both, the epilogue of `first` has only a scale, a shift and an activation.

// second(first(x)), where `second` has one filter for each channel.
extern Kernel<Tensor(const Context&, const Tensor& x, const ConvolutionStep& first,
                     const ConvolutionStep& second)>
    ConvolveTwice;

// MaxPool(first(x)), rounded so.
extern Kernel<Tensor(const Context&, const Tensor& x, const ConvolutionStep& first,
                     const PoolingGeometry&, const Rounding&)>
    ConvolveAndPool;

// The most memory that the tiles take, beyond the ConvolutionScratchBytes of the first convolution,
// whose result has this shape. The kernel after it has these windows.
extern Kernel<size_t(const Context&, const Shape& between, const PoolingGeometry& windows)>
    TileBytes;

// convolution(x * gate), as after a squeeze-and-excitation. gate: (N, C, 1, 1). The convolution
// has one group and a kernel of 1 x 1, with no stride or padding. x may be held in bfloat16.
extern Kernel<Tensor(const Context&, const Tensor& x, const Tensor& gate,
                     const ConvolutionStep& convolution)>
    ConvolveGated;

// What the windows of a convolution span, on images of this shape.
PoolingGeometry WindowsOf(const ConvolutionGeometry& geometry, const Shape& x);

}  // namespace kernels
}  // namespace caffe
