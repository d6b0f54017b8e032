#include "kernels/cpu/convolution/direct.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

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

  // How many positions the patches span along an axis.
  int64_t Extent(int axis, const Shape& kernel, const Shape& output) const {
    return (output[axis] - 1) * stride[axis] + (kernel[axis] - 1) * gap[axis] + 1;
  }
};

// Of the copy that patches are read from, if some of them reach outside x.
std::optional<Shape> PaddedShape(const Shape& x, const Placement& placement, const Shape& kernel,
                                 const Shape& output) {
  Shape reached = x.Sub(0, 2);
  bool inside = true;
  for (int axis = 0; axis < kernel.rank(); ++axis) {
    const int64_t extent = placement.Extent(axis, kernel, output);
    inside = inside && placement.first[axis] >= 0 && placement.first[axis] + extent <= x[axis + 2];
    reached.Append(extent);
  }
  return inside ? std::nullopt : std::optional(reached);
}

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
    for (int axis = 0; axis < kernel.rank(); ++axis) {
      const int64_t extent = placement.Extent(axis, kernel, output);
      const int64_t begin = std::clamp<int64_t>(placement.first[axis], 0, x.size(axis + 2));
      const int64_t end =
          std::clamp<int64_t>(placement.first[axis] + extent, begin, x.size(axis + 2));
      source_ = source_.Slice(axis + 2, begin, end - begin);
    }
    if (const std::optional<Shape> padded = PaddedShape(x.shape(), placement, kernel, output)) {
      source_ = Padded(context, source_, *padded, placement.first);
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
int GroupParts(int64_t groups) {
  return groups >= 4 * ThreadCount() || groups % ThreadCount() == 0 ? ThreadCount() : 1;
}

template <typename Body>
void ForEachGroup(int64_t groups, const Body& body) {
  ParallelParts(GroupParts(groups), groups, [&](int /*part*/, int64_t begin, int64_t end) {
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
// gradient is a convolution of dy with stride 1. This is one such phase, along one axis.
struct Phase {
  int64_t positions;
  // Its taps run backwards from the last, `period` apart. There may be none.
  int64_t last_tap;
  int64_t period;
  int64_t taps;
  Placement placement;  // Along this axis and those before it.
};

// Phase `index` of the first axis that `before` lacks, along which the input has `size` positions.
Phase PhaseOf(const ConvolutionGeometry& geometry, const Placement& before, int64_t size,
              int64_t index) {
  const int axis = before.first.rank();
  const int64_t stride = geometry.stride[axis];
  const int64_t dilation = geometry.dilation[axis];
  const int64_t period = stride / std::gcd(stride, dilation);
  const auto distance = [&](int64_t tap) { return index + geometry.pad[axis] - tap * dilation; };
  int64_t last = geometry.kernel[axis] - 1;
  while (last >= 0 && distance(last) % stride != 0) {
    --last;
  }
  Phase phase = {(size - index - 1) / stride + 1, last, period, last < 0 ? 0 : last / period + 1,
                 before};
  phase.placement.first.Append(distance(last) / stride);
  phase.placement.stride.Append(1);
  phase.placement.gap.Append(period * dilation / stride);
  return phase;
}

// Takes the phases one axis at a time.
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
  for (int64_t index = 0; index < std::min(stride, dx.size(axis + 2)); ++index) {
    const Phase phase = PhaseOf(geometry, placement, dx.size(axis + 2), index);
    const Tensor part = dx.Every(axis + 2, index, stride, phase.positions);
    if (phase.taps == 0) {
      part.Fill(0);
      continue;
    }
    GradientByPhases(context, geometry, dy,
                     weights.Every(axis + 2, phase.last_tap, -phase.period, phase.taps), words,
                     part, phase.placement);
  }
}

// Patches of a few planes are slow to pack, and need no packing on the left of a product.
bool PutsPatchesLeft(int64_t channels, int64_t groups) { return channels <= 4 && groups == 1; }

size_t PatchesBytes(const Shape& x, const Placement& placement, const Shape& kernel,
                    const Shape& y) {
  const std::optional<Shape> padded = PaddedShape(x, placement, kernel, y.Sub(2));
  return padded ? padded->count() * sizeof(float) : 0;
}

// Of a product of these sizes for each group.
size_t GroupProductsBytes(int64_t groups, int64_t rows, int64_t columns, int64_t depth,
                          bool finishes) {
  const int parts = GroupParts(groups);
  if (parts == 1) {
    return ProductScratchBytes(rows, columns, depth, finishes);
  }
  const SerialScope as_in_a_part;
  return parts * ProductScratchBytes(rows, columns, depth, finishes);
}

size_t CorrelateBytes(const Shape& x, const Placement& placement, const Shape& kernel,
                      int64_t groups, const Shape& y, bool finishes) {
  return PatchesBytes(x, placement, kernel, y) +
         GroupProductsBytes(groups, y[0] * y.count(2), y[1] / groups,
                            x[1] / groups * kernel.count(), finishes);
}

size_t PhasesBytes(const ConvolutionGeometry& geometry, const Shape& dy, const Shape& kernel,
                   const Shape& dx, const Placement& placement) {
  const int axis = placement.first.rank();
  if (axis == kernel.rank()) {
    return CorrelateBytes(dy, placement, kernel, geometry.groups, dx, false);
  }
  size_t most = 0;
  for (int64_t index = 0; index < std::min(geometry.stride[axis], dx[axis + 2]); ++index) {
    if (const Phase phase = PhaseOf(geometry, placement, dx[axis + 2], index); phase.taps > 0) {
      most = std::max(most, PhasesBytes(geometry, dy, kernel.With(axis, phase.taps),
                                        dx.With(axis + 2, phase.positions), phase.placement));
    }
  }
  return most;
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
  if (PutsPatchesLeft(x.size(1), groups)) {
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

size_t DirectScratchBytes(const ConvolutionCall& call) {
  const ConvolutionGeometry& geometry = call.geometry;
  const int64_t groups = geometry.groups;
  if (call.pass == ConvolutionCall::kForward) {
    return CorrelateBytes(call.x, PlacementOf(geometry), geometry.kernel, groups, call.y,
                          call.has_epilogue);
  }
  if (call.pass == ConvolutionCall::kInputGradient) {
    return PhasesBytes(geometry, call.y, geometry.kernel, call.x, {});
  }
  const Shape dw = call.WeightShape();
  const int64_t pixels = call.y[0] * call.y.count(2);
  const size_t patches = PatchesBytes(call.x, PlacementOf(geometry), geometry.kernel, call.y);
  if (PutsPatchesLeft(call.x[1], groups)) {
    return patches +
           std::max(ProductScratchBytes(dw.count(1), dw[0], pixels), dw.count() * sizeof(float));
  }
  return patches + GroupProductsBytes(groups, dw[0] / groups, dw.count(1), pixels, false);
}

}  // namespace caffe::kernels::cpu
