#include "kernels/cpu/convolution/patches.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/threads.hpp"

namespace caffe::kernels::cpu {
namespace {

// The shape that the patches span, if some of them reach outside x.
std::optional<Shape> PaddedShape(const Shape& x, const Placement& placement, const Shape& kernel,
                                 const Shape& output) {
  Shape reached = x.Sub(0, 2);
  bool inside = true;
  for (int axis = 0; axis < kernel.rank(); ++axis) {
    const int64_t extent =
        (output[axis] - 1) * placement.stride[axis] + (kernel[axis] - 1) * placement.gap[axis] + 1;
    inside = inside && placement.first[axis] >= 0 && placement.first[axis] + extent <= x[axis + 2];
    reached.Append(extent);
  }
  return inside ? std::nullopt : std::optional(reached);
}

// The spatial axes of `tensor`, with other sizes and with their strides multiplied.
Axes ScaledAxes(const Tensor& tensor, const Shape& sizes, const Shape& factors) {
  Axes axes;
  for (int axis = 0; axis < sizes.rank(); ++axis) {
    axes.Then(sizes[axis], tensor.strides()[axis + 2] * factors[axis]);
  }
  return axes;
}

// Pixels that lie a multiple of 1 KiB apart would all compete for a few sets of the cache.
int64_t PixelPitch(int64_t channels) { return channels % 256 == 0 ? channels + 16 : channels; }

// The block of `shape` that starts at `first`, with `padding` wherever that is outside x. It is
// written a line at a time: along the last axis, of all channels if those are adjacent, else of
// one.
Tensor Padded(const Context& context, const Tensor& x, const Shape& shape, const Shape& first,
              uint32_t padding) {
  const bool planar = x.strides()[1] != 1;
  const int64_t channels = planar ? 1 : shape[1];
  const int64_t pixel = PixelPitch(channels);
  const Tensor padded = context.Empty(shape.With(1, planar ? shape[1] : pixel), x.type(),
                                      planar ? Layout::kPlain : Layout::kChannelsLast);
  const int last = shape.rank() - 1;
  const int64_t length = shape[last] * pixel;
  const int64_t begin = std::clamp<int64_t>(-first[last - 2], 0, shape[last]);
  const int64_t end = std::clamp(x.size(last) - first[last - 2], begin, shape[last]);
  const int64_t step = x.strides()[last];
  const auto* const from = static_cast<const uint32_t*>(x.raw_data());
  ParallelFor(padded.count() / length, length, [&](int64_t first_line, int64_t end_line) {
    for (int64_t line = first_line; line < end_line; ++line) {
      uint32_t* const to = static_cast<uint32_t*>(padded.raw_data()) + line * length;
      int64_t offset = (begin + first[last - 2]) * step;
      bool inside = begin < end;
      int64_t rest = line;
      for (int axis = last - 1; axis >= 2; rest /= shape[axis--]) {
        const int64_t position = rest % shape[axis] + first[axis - 2];
        inside = inside && position >= 0 && position < x.shape()[axis];
        offset += position * x.strides()[axis];
      }
      offset += planar ? rest / shape[1] * x.strides()[0] + rest % shape[1] * x.strides()[1]
                       : rest * x.strides()[0];
      std::fill(to, to + (inside ? begin * pixel : length), padding);
      if (!inside) {
        continue;
      }
      const int64_t run = step == pixel && pixel == channels ? end - begin : 1;
      for (int64_t i = begin; i < end; i += run) {
        std::memcpy(to + i * pixel, from + offset + (i - begin) * step,
                    run * channels * sizeof(float));
      }
      std::fill(to + end * pixel, to + length, padding);
    }
  });
  return padded.Slice(1, 0, shape[1]);
}

Axes InOrder(const Tensor& images, const Axes& places, PixelOrder order) {
  const Axes batch(images.size(0), images.strides()[0]);
  return order == PixelOrder::kByImage ? Axes(batch).Then(places) : Axes(places).Then(batch);
}

}  // namespace

Axes SpatialAxes(const Tensor& tensor) {
  return ScaledAxes(tensor, tensor.shape().Sub(2), Shape::Filled(tensor.rank() - 2, 1));
}

Axes PixelAxes(const Tensor& images, PixelOrder order) {
  return InOrder(images, SpatialAxes(images), order);
}

MatrixView Pixels(const Tensor& images) {
  return {images.data<float>(), PixelAxes(images), {images.size(1), images.strides()[1]}};
}

Axes PatchAxes(const Axes& channels, const Axes& taps, bool channels_last) {
  return channels_last ? Axes(taps).Then(channels) : Axes(channels).Then(taps);
}

MatrixView FilterMatrix(const Tensor& w, bool channels_last) {
  return {w.data<float>(),
          PatchAxes({w.size(1), w.strides()[1]}, SpatialAxes(w), channels_last),
          {w.size(0), w.strides()[0]}};
}

Patches::Patches(const Context& context, const Tensor& x, const Placement& placement,
                 const Shape& kernel, const Shape& output, uint32_t padding)
    : source_(x) {
  if (const std::optional<Shape> padded = PaddedShape(x.shape(), placement, kernel, output)) {
    source_ = Padded(context, x, *padded, placement.first, padding);
  } else {
    for (int axis = 0; axis < kernel.rank(); ++axis) {
      if (const int64_t first = placement.first[axis]; first > 0) {
        source_ = source_.Slice(axis + 2, first, x.size(axis + 2) - first);
      }
    }
  }
  places_ = ScaledAxes(source_, output, placement.stride);
  taps_ = ScaledAxes(source_, kernel, placement.gap);
}

size_t Patches::Bytes(const Shape& x, const Placement& placement, const Shape& kernel,
                      const Shape& output) {
  const std::optional<Shape> padded = PaddedShape(x, placement, kernel, output);
  return padded ? padded->With(1, PixelPitch(x[1])).count() * sizeof(float) : 0;
}

MatrixView Patches::Matrix(bool channels_last, int64_t channels, PixelOrder order) const {
  return {source_.data<float>(), InOrder(source_, places_, order),
          PatchAxes({channels, channel_step()}, taps_, channels_last)};
}

}  // namespace caffe::kernels::cpu
