#include "kernels/cpu/convolution/quantized.hpp"

#include <algorithm>

#include "kernels/cpu/convolution/direct.hpp"
#include "kernels/cpu/narrow_words.hpp"
#include "kernels/cpu/row_dots.hpp"

namespace caffe::kernels::cpu {
namespace {

constexpr int64_t kQuad = QuantizedWeights::kBytesPerWord;

// Channels-last bytes, with each four channels as one.
Tensor AsWords(const Tensor& bytes) {
  const Shape shape = bytes.shape().With(1, bytes.size(1) / kQuad);
  Shape strides = bytes.strides();
  for (int axis = 0; axis < strides.rank(); ++axis) {
    strides[axis] = axis == 1 ? 1 : strides[axis] / kQuad;
  }
  return Tensor::Borrow(bytes.raw_data(), shape, ElementType::kFloat32, bytes.owner())
      .Strided(shape, strides);
}

}  // namespace

bool CanConvolveBytes(const ConvolutionGeometry& geometry, const QuantizedWeights& weights) {
  return geometry.groups == 1 || weights.shape()[1] % kQuad == 0;
}

void ConvolveBytes(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                   const QuantizedWeights& weights, const Finish& finish, const Tensor& y) {
  // The padding is written here, as the integer that stands for 0 is not 0.
  Shape shape = {x.size(0), weights.integers().size(1) * geometry.groups};
  for (int axis = 0; axis < geometry.pad.rank(); ++axis) {
    shape.Append(std::max(x.size(axis + 2) + 2 * geometry.pad[axis], geometry.Span(axis)));
  }
  const Tensor padded = context.Empty(shape, ElementType::kUint8, Layout::kChannelsLast);
  if (shape != x.shape()) {
    std::fill_n(padded.data<uint8_t>(), padded.count(), weights.input().zero_points[0]);
  }
  Tensor inner = padded.Slice(1, 0, x.size(1));
  ConvolutionGeometry unpadded = geometry;
  for (int axis = 0; axis < geometry.pad.rank(); ++axis) {
    inner = inner.Slice(axis + 2, geometry.pad[axis], x.size(axis + 2));
    unpadded.pad[axis] = 0;
  }
  RoundToBytes(x, weights.input(), inner);
  const Tensor filters = AsWords(weights.integers());
  if (x.rank() == 2 && x.size(0) == 1 && geometry.groups == 1) {
    RowDots(Words::kByteQuads, filters.data<float>(), filters.size(1), filters.size(0),
            AsWords(padded).data<float>(), filters.size(1), y.data<float>());
    FinishRow(finish, y.size(1), y.data<float>());
    return;
  }
  DirectConvolve(
      context, unpadded, AsWords(padded),
      [&](int64_t group) { return GroupFilters{GroupOf(filters, 0, group, geometry.groups)}; },
      Words::kByteQuads, finish, y);
}

}  // namespace caffe::kernels::cpu
