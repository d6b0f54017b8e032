#include "kernels/tiled.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

Tensor RunStep(const Context& context, const ConvolutionStep& step, const Tensor& x) {
  return kernels::Convolve(context, step.geometry, x, step.filters, step.epilogue);
}

bool GainsFromTiles(const Context& /*context*/, const ConvolutionGeometry& /*geometry*/,
                    const Shape& /*x*/, const Shape& /*weights*/) {
  return false;
}

Tensor ConvolveTwice(const Context& context, const Tensor& x, const ConvolutionStep& first,
                     const ConvolutionStep& second) {
  return RunStep(context, second, RunStep(context, first, x));
}

Tensor ConvolveAndPool(const Context& context, const Tensor& x, const ConvolutionStep& first,
                       const PoolingGeometry& windows, const Rounding& rounding) {
  ConvolutionStep rounded = first;
  rounded.epilogue.rounding = rounding;
  return kernels::MaxPool(context, windows, RunStep(context, rounded, x), false).value;
}

Tensor ConvolveGated(const Context& context, const Tensor& x, const Tensor& gate,
                     const ConvolutionStep& convolution) {
  return RunStep(context, convolution,
                 kernels::Multiply(context, kernels::StoredAs(context, x, gate.type()), gate));
}

size_t TileBytes(const Context& /*context*/, const Shape& between,
                 const PoolingGeometry& /*windows*/) {
  return between.count() * sizeof(float);
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(GainsFromTiles);
DOPPIO_REFERENCE_KERNEL(ConvolveTwice);
DOPPIO_REFERENCE_KERNEL(ConvolveAndPool);
DOPPIO_REFERENCE_KERNEL(ConvolveGated);
DOPPIO_REFERENCE_KERNEL(TileBytes);

}  // namespace caffe::kernels
