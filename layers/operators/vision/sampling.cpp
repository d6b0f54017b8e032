// Operators that read an image at points which the net computes.
#include "graph/ops/spatial/sampling.hpp"

#include <vector>

#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/table.hpp"
#include "layers/operators/vision/choices.hpp"
#include "layers/operators/vision/convolution.hpp"
#include "layers/operators/vision/pixels.hpp"

namespace caffe::operators {
namespace {

using kernels::PointSampling;

Values LowerGridSample(const Node& node) {
  const Value x = node.real(0);
  const Value grid = node.real(1);
  DOPPIO_REQUIRE(grid.rank() == x.rank(), "a grid of {} does not fit images of {}.", grid.shape(),
                 x.shape());
  const PointSampling sampling = {
      ChoiceOf<PointSampling::Filter>(node, "mode", {"linear", "nearest", "cubic"}),
      ChoiceOf<PointSampling::Outside>(node, "padding_mode", {"zeros", "border", "reflection"}),
      node.Flag("align_corners") ? PointSampling::kByCorners : PointSampling::kByEdges};
  return {RoundToImageType(graph::GridSample(x, grid, sampling), node.input(0))};
}

// Makes coordinate `index` of the points, (size..., coordinates), first + step * the position
// along `axis`.
void FillCoordinate(const Tensor& points, int index, int axis, double first, double step) {
  const Tensor line = Tensor::Empty(Shape::Filled(points.rank(), 1).With(axis, points.size(axis)),
                                    ElementType::kFloat64);
  for (int64_t i = 0, count = line.count(); i < count; ++i) {
    line.data<double>()[i] = first + step * static_cast<double>(i);
  }
  const Tensor coordinates = points.Slice(points.rank() - 1, index, 1);
  coordinates.CopyFrom(line.Broadcast(coordinates.shape()));
}

Values LowerAffineGrid(const Node& node) {
  const Value theta = node.real(0);
  const Shape images = node.ReadShape(1);
  const Shape size = SpatialSize(images);
  const int axes = size.rank();
  DOPPIO_REQUIRE(theta.shape() == Shape({images[0], axes, axes + 1}),
                 "a theta of {} does not fit images of {}.", theta.shape(), images);
  const Shape output = Shape{images[0]}.Append(size).Append(axes);
  if (output.count() == 0) {
    return {graph::Full(theta, output, 0)};
  }
  // The last axis comes first, and a 1 for the translation last.
  const Tensor points = Tensor::Full(Shape(size).Append(axes + 1), theta.element(), 1);
  for (int axis = 0; axis < axes; ++axis) {
    const auto count = static_cast<double>(size[axis]);
    const double step = 2 / (node.Flag("align_corners") && count > 1 ? count - 1 : count);
    FillCoordinate(points, axes - 1 - axis, axis, -step * (count - 1) / 2, step);
  }
  const Value rows = graph::Constant(theta, points.Reshape({1, size.count(), axes + 1}));
  return {graph::Reshape(graph::MatMul(rows, graph::Transpose(theta)), output)};
}

// The pixel under each element of each window: (kernel count, window count, axes).
Value WindowPixels(Value like, const Windows& windows) {
  const Shape kernel = Each(windows, &Window::kernel);
  const Shape output = Each(windows, &Window::output);
  const int axes = kernel.rank();
  const Tensor elements = Tensor::Empty(Shape(kernel).Append(axes), like.element());
  const Tensor starts = Tensor::Empty(Shape(output).Append(axes), like.element());
  for (int axis = 0; axis < axes; ++axis) {
    const Window& window = windows[axis];
    FillCoordinate(elements, axis, axis, 0, static_cast<double>(window.dilation));
    FillCoordinate(starts, axis, axis, static_cast<double>(window.Start(0)),
                   static_cast<double>(window.stride));
  }
  return graph::Constant(like, elements.Reshape({kernel.count(), 1, axes})) +
         graph::Constant(like, starts.Reshape({output.count(), axes}));
}

// The moved and masked patches of x: (N * offset groups, channels of one, kernel count, windows).
Value DeformedPatches(const Node& node, Value x, const Windows& windows) {
  const int64_t groups = node.Int("offset_group", 1);
  DOPPIO_REQUIRE(groups >= 1 && x.size(1) % groups == 0,
                 "its offset_group is {}, which does not divide the channels of {}.", groups,
                 x.shape());
  const Shape output = Each(windows, &Window::output);
  const int64_t taps = Each(windows, &Window::kernel).count();
  const int64_t images = x.size(0) * groups;
  // An input with `each` numbers for every element of every window.
  const auto per_element = [&](int index, int64_t each) {
    const Shape wanted = Shape{x.size(0), Shape{groups, taps, each}.count()}.Append(output);
    DOPPIO_REQUIRE(node.input(index).shape() == wanted,
                   "its input number {} is {}, but must be {}.", index + 1,
                   node.input(index).shape(), wanted);
    return graph::Reshape(node.real(index), {images, taps, each, output.count()});
  };
  const Value offsets = graph::Transpose(per_element(2, output.rank()));
  const Value patches =
      graph::GridSample(graph::Reshape(x, x.shape().With(0, images).With(1, x.size(1) / groups)),
                        offsets + WindowPixels(x, windows),
                        {PointSampling::kLinear, PointSampling::kZeros, PointSampling::kPixels});
  return node.has_input(4) ? patches * graph::Transpose(per_element(4, 1), {0, 2, 1, 3}) : patches;
}

Values LowerDeformConv(const Node& node) {
  const Value x = node.real(0);
  const Value weights = node.real(1);
  const Convolution convolution(node, x.shape(), weights.shape());
  const Shape& output = convolution.output;
  if (x.count() == 0 || weights.count() == 0) {
    return {WithBias(graph::Full(x, output, 0), node.real_or_none(3))};
  }
  const Windows windows = WindowsOf(node, x.shape().Sub(2), convolution.geometry.kernel);
  const int64_t groups = convolution.geometry.groups;
  const int64_t fan_in = weights.shape().count(1);
  const Value y = graph::MatMul(graph::Reshape(weights, {1, groups, output[1] / groups, fan_in}),
                                graph::Reshape(DeformedPatches(node, x, windows),
                                               {output[0], groups, fan_in, output.count(2)}));
  return {WithBias(graph::Reshape(y, output), node.real_or_none(3))};
}

const Registration kSampling({
    {"AffineGrid", LowerAffineGrid, 2, {"align_corners"}},
    {"DeformConv",
     LowerDeformConv,
     5,
     {"dilations", "group", "kernel_shape", "offset_group", "pads", "strides"}},
    {"GridSample", LowerGridSample, 2, {"align_corners", "mode", "padding_mode"}},
});

}  // namespace
}  // namespace caffe::operators
