#include "kernels/tiled.hpp"

namespace caffe::kernels {

PoolingGeometry WindowsOf(const ConvolutionGeometry& geometry, const Shape& x) {
  const Shape output = geometry.OutputSize(x.Sub(2));
  const auto along = [&](int axis) {
    return PoolingAxis{x[axis + 2],           output[axis],       geometry.Span(axis),
                       geometry.stride[axis], geometry.pad[axis], geometry.PadAfter()[axis]};
  };
  return {along(0), along(1)};
}

}  // namespace caffe::kernels
