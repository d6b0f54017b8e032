#include "kernels/cpu/direct_convolution.hpp"

#include <algorithm>
#include <numeric>

#include "base/threads.hpp"
#include "kernels/cpu/matrix_product.hpp"

namespace caffe::kernels::cpu {
namespace {

// Where a kernel's taps fall along each spatial axis: tap t of output i reads the input at
// first + i * stride + t * gap.
struct Placement {
  Shape first;
  Shape stride;
  Shape gap;
};

// The spatial axes of `tensor`, with other sizes and with their strides multiplied.
Axes SpatialAxes(const Tensor& tensor, const Shape& sizes, const Shape& factors) {
  Axes axes;
  for (int axis = 0; axis < sizes.rank(); ++axis) {
    axes.Then(sizes[axis], tensor.strides()[axis + 2] * factors[axis]);
  }
  return axes;
}

Axes SpatialAxes(const Tensor& tensor) {
  return SpatialAxes(tensor, tensor.shape().Sub(2), Shape::Filled(tensor.rank() - 2, 1));
}

// A row for each pixel of the batch, and a column for each channel of one group.
MatrixView Pixels(const Tensor& images, int64_t group, int64_t groups) {
  const int64_t channels = images.size(1) / groups;
  return {images.data<float>() + group * channels * images.strides()[1],
          Axes(images.size(0), images.strides()[0]).Then(SpatialAxes(images)),
          {channels, images.strides()[1]}};
}

Axes PatchAxes(const Axes& channels, const Axes& taps, bool channels_last) {
  return channels_last ? Axes(taps).Then(channels) : Axes(channels).Then(taps);
}

// The patches of a batch, as a matrix for each group. Copies the batch only to pad it.
class Patches {
 public:
  Patches(const Context& context, const Tensor& x, const Placement& placement, const Shape& kernel,
          const Shape& output)
      : source_(x) {
    Shape reached = x.shape().Sub(0, 2);
    bool inside = true;
    for (int axis = 0; axis < kernel.rank(); ++axis) {
      const int64_t extent = (output[axis] - 1) * placement.stride[axis] +
                             (kernel[axis] - 1) * placement.gap[axis] + 1;
      const int64_t begin = std::clamp<int64_t>(placement.first[axis], 0, x.size(axis + 2));
      const int64_t end =
          std::clamp<int64_t>(placement.first[axis] + extent, begin, x.size(axis + 2));
      source_ = source_.Slice(axis + 2, begin, end - begin);
      inside = inside && end - begin == extent;
      reached.Append(extent);
    }
    if (!inside) {
      source_ = Padded(context, source_, reached, placement.first);
    }
    places_ =
        Axes(x.size(0), source_.strides()[0]).Then(SpatialAxes(source_, output, placement.stride));
    taps_ = SpatialAxes(source_, kernel, placement.gap);
  }

  MatrixView Of(int64_t group, int64_t groups, bool channels_last) const {
    const MatrixView pixels = Pixels(source_, group, groups);
    return {pixels.data, places_, PatchAxes(pixels.columns, taps_, channels_last)};
  }

 private:
  static Tensor Padded(const Context& context, const Tensor& x, const Shape& shape,
                       const Shape& first) {
    Tensor padded = context.Empty(shape, x.type(), x.layout());
    Tensor inner = padded;
    for (int axis = 2; axis < shape.rank(); ++axis) {
      const int64_t before = std::clamp<int64_t>(-first[axis - 2], 0, shape[axis]);
      const int64_t end = before + x.size(axis);
      inner.Slice(axis, 0, before).Fill(0);
      inner.Slice(axis, end, shape[axis] - end).Fill(0);
      inner = inner.Slice(axis, before, x.size(axis));
    }
    inner.CopyFrom(x);
    return padded;
  }

  Tensor source_;
  Axes places_;
  Axes taps_;
};

// Many groups go to the threads whole; a few are each shared among them.
template <typename Body>
void ForEachGroup(int64_t groups, const Body& body) {
  const int parts = groups >= 4 * ThreadCount() || groups % ThreadCount() == 0 ? ThreadCount() : 1;
  ParallelParts(parts, groups, [&](int /*part*/, int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      body(group);
    }
  });
}

// y = finish(patches . filters).
void Correlate(const Context& context, const Tensor& x, const Placement& placement,
               const Shape& kernel, int64_t groups, FunctionRef<GroupFilters(int64_t)> filters,
               Words words, const Finish& finish, const Tensor& y) {
  const Patches patches(context, x, placement, kernel, y.shape().Sub(2));
  const bool channels_last = words == Words::kByteQuads || ChannelsRunFastest(x.size(1) / groups);
  ForEachGroup(groups, [&](int64_t group) {
    const auto [w, packed] = filters(group);
    const MatrixView matrix = {
        w.data<float>(),
        PatchAxes({w.size(1), w.strides()[1]}, SpatialAxes(w), channels_last),
        {w.size(0), w.strides()[0]}};
    const int64_t channel = group * w.size(0);
    MultiplyViews(context, patches.Of(group, groups, channels_last), {matrix, words, packed},
                  Pixels(y, group, groups), finish.From(channel, channel));
  });
}

Placement PlacementOf(const ConvolutionGeometry& geometry) {
  Placement placement = {{}, geometry.stride, geometry.dilation};
  for (const int64_t pad : geometry.pad) {
    placement.first.Append(-pad);
  }
  return placement;
}

// The input positions that are alike modulo the stride are reached by the same taps, so their
// gradient is a convolution of dy with stride 1. This takes those phases one axis at a time.
void GradientByPhases(const Context& context, const ConvolutionGeometry& geometry, const Tensor& dy,
                      const Tensor& weights, Words words, const Tensor& dx,
                      const Placement& placement) {
  const int axis = placement.first.rank();
  if (axis == geometry.kernel.rank()) {
    const auto filters = [&](int64_t group) {
      return GroupFilters{GroupOf(weights, 0, group, geometry.groups).SwapAxes(0, 1)};
    };
    Correlate(context, dy, placement, weights.shape().Sub(2), geometry.groups, filters, words, {},
              dx);
    return;
  }
  const int64_t stride = geometry.stride[axis];
  const int64_t dilation = geometry.dilation[axis];
  const int64_t period = stride / std::gcd(stride, dilation);
  for (int64_t phase = 0; phase < std::min(stride, dx.size(axis + 2)); ++phase) {
    const Tensor part =
        dx.Every(axis + 2, phase, stride, (dx.size(axis + 2) - phase - 1) / stride + 1);
    const auto distance = [&](int64_t tap) { return phase + geometry.pad[axis] - tap * dilation; };
    int64_t last = geometry.kernel[axis] - 1;
    while (last >= 0 && distance(last) % stride != 0) {
      --last;
    }
    if (last < 0) {
      part.Fill(0);
      continue;
    }
    Placement deeper = placement;
    deeper.first.Append(distance(last) / stride);
    deeper.stride.Append(1);
    deeper.gap.Append(period * dilation / stride);
    GradientByPhases(context, geometry, dy,
                     weights.Every(axis + 2, last, -period, last / period + 1), words, part,
                     deeper);
  }
}

}  // namespace

void DirectConvolve(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                    FunctionRef<GroupFilters(int64_t)> filters, Words words, const Finish& finish,
                    const Tensor& y) {
  Correlate(context, x, PlacementOf(geometry), geometry.kernel, geometry.groups, filters, words,
            finish, y);
}

void DirectInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                         const Tensor& dy, const Tensor& weights, Words words, const Tensor& dx) {
  GradientByPhases(context, geometry, dy, weights, words, dx, {});
}

Tensor DirectWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                            const Tensor& x, const Tensor& dy, Words words) {
  const int64_t groups = geometry.groups;
  const Patches patches(context, x, PlacementOf(geometry), geometry.kernel, dy.shape().Sub(2));
  const bool channels_last = x.strides()[1] == 1;  // Patches are then read in long runs.
  const Shape shape = Shape{dy.size(1), x.size(1) / groups}.Append(geometry.kernel);
  const int64_t length = shape.count(1);
  if (x.size(1) <= 4 && groups == 1) {
    // Patches of a few planes are slow to pack, and need no packing on the left of a product.
    const Tensor transposed = context.Empty({length, shape[0]}, x.type());
    MultiplyViews(context, patches.Of(0, 1, false).Transposed(), {Pixels(dy, 0, 1), words},
                  {transposed.data<float>(), {length, shape[0]}, {shape[0], 1}});
    return context.Reshaped(transposed.Transposed(), shape);
  }
  Tensor dw =
      context.Empty(shape, x.type(), channels_last ? Layout::kChannelsLast : Layout::kPlain);
  ForEachGroup(groups, [&](int64_t group) {
    const Tensor part = GroupOf(dw, 0, group, groups);
    MultiplyViews(context, Pixels(dy, group, groups).Transposed(),
                  {patches.Of(group, groups, channels_last), words},
                  {part.data<float>(), {part.size(0), length}, {length, 1}});
  });
  return dw;
}

}  // namespace caffe::kernels::cpu
