// Convolution and its transpose, over any number of spatial axes.
#include "layers/operators/vision/convolution.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "graph/ops/batch_norm.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/convolution.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

Shape KernelOf(const Node& node, const Shape& weights) {
  const Shape kernel = SpatialSize(weights);
  DOPPIO_REQUIRE(
      !node.has("kernel_shape") || node.Sizes("kernel_shape", kernel.rank(), 1, 1) == kernel,
      "its kernel_shape is ({}), but its weights are {}.",
      fmt::join(node.Ints("kernel_shape"), ", "), weights);
  return kernel;
}

int64_t GroupsOf(const Node& node, const Shape& x, const Shape& weights) {
  const int64_t groups = node.Int("group", 1);
  DOPPIO_REQUIRE(groups >= 1 && x[1] % groups == 0 && weights[0] % groups == 0,
                 "its group is {}, which does not fit an input of {} and weights of {}.", groups, x,
                 weights);
  return groups;
}

Value PadIfNeeded(Value x, const Shape& starts, const Shape& shape) {
  return x.shape() == shape ? x : graph::Pad(x, starts, shape);
}

Values LowerConv(const Node& node) {
  const Value x = node.real(0);
  const Value weights = node.real(1);
  const Value bias = node.real_or_none(2);
  const Convolution convolution(node, x.shape(), weights.shape());
  if (x.count() == 0 || weights.count() == 0) {
    return {WithBias(graph::Full(x, convolution.output, 0), bias)};
  }
  return {graph::Conv(convolution.Padded(x), weights, bias, convolution.geometry)};
}

// The size of a transposed convolution's result before any of it is cut off.
int64_t UncroppedSize(const Window& window) {
  return window.stride * (window.output - 1) + window.span();
}

// Those of the convolution that it is the transpose of, so `input` is the size of its result.
Windows TransposedWindows(const Node& node, const Shape& size, const Shape& kernel) {
  const std::string auto_pad = AutoPadOf(node);
  const Shape extra = node.Sizes("output_padding", size.rank(), 0, 0);
  // Some exporters give N and C too.
  const int skipped = static_cast<int>(node.Ints("output_shape").size()) == size.rank() + 2 ? 2 : 0;
  const Shape wanted = node.Sizes("output_shape", size.rank() + skipped, 0, 0).Sub(skipped);
  Windows windows = GivenWindows(node, size, kernel);
  for (int axis = 0; axis < size.rank(); ++axis) {
    Window& window = windows[axis];
    window.output = size[axis];
    const int64_t whole = UncroppedSize(window) + extra[axis];
    window.input = whole - window.pad_before - window.pad_after;
    if (node.has("output_shape") || auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER") {
      window.input = node.has("output_shape") ? wanted[axis] : size[axis] * window.stride;
      const int64_t total = std::max<int64_t>(whole - window.input, 0);
      window.pad_before = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
    }
    DOPPIO_REQUIRE(window.input >= 1, "it has an output size of {} from an input of {}.",
                   window.input, size);
  }
  return windows;
}

// The kernel crops both ends alike, and can keep up to a stride more at the far one. Any other
// result is cut from a larger one.
Value TransposedConvolution(const Node& node, Value x, Value weights, Windows windows,
                            int64_t groups, const Shape& output) {
  Shape computed = output;
  Shape covering = output;
  Shape starts = {0, 0};
  for (Window& window : windows) {
    const int axis = starts.rank();
    const int64_t before = window.pad_before;
    const int64_t after = UncroppedSize(window) - before - window.input;
    if (after > before || before - after >= window.stride) {
      window.pad_before = std::clamp<int64_t>(after, 0, before);
      computed[axis] = UncroppedSize(window) - 2 * window.pad_before;
    }
    starts.Append(before - window.pad_before);
    covering[axis] = std::max(computed[axis], starts[axis] + output[axis]);
  }
  const Value y = graph::ConvTranspose(x, weights, computed, GeometryOf(windows, groups));
  const Value padded = PadIfNeeded(y, Shape::Filled(y.rank(), 0), covering);
  return covering == output ? padded : graph::Slice(padded, starts, output);
}

Values LowerConvTranspose(const Node& node) {
  const Value x = node.real(0);
  const Value weights = node.real(1);
  const Windows windows =
      TransposedWindows(node, SpatialSize(x.shape()), KernelOf(node, weights.shape()));
  const int64_t groups = GroupsOf(node, x.shape(), weights.shape());
  DOPPIO_REQUIRE(weights.size(0) == x.size(1), "weights of {} do not fit an input of {}.",
                 weights.shape(), x.shape());
  const Shape output = Shape{x.size(0), Shape{groups, weights.size(1)}.count()}.Append(
      Each(windows, &Window::input));
  const Value y = x.count() == 0 || weights.count() == 0
                      ? graph::Full(x, output, 0)
                      : TransposedConvolution(node, x, weights, windows, groups, output);
  return {WithBias(y, node.real_or_none(2))};
}

const Registration kConvolutions({
    {"Conv", LowerConv, 3, {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"}},
    {"ConvTranspose",
     LowerConvTranspose,
     3,
     {"auto_pad", "dilations", "group", "kernel_shape", "output_padding", "output_shape", "pads",
      "strides"}},
});

}  // namespace

Convolution::Convolution(const Node& node, const Shape& x, const Shape& weights) {
  Windows windows = WindowsOf(node, SpatialSize(x), KernelOf(node, weights));
  const int64_t groups = GroupsOf(node, x, weights);
  DOPPIO_REQUIRE(weights[1] == x[1] / groups,
                 "weights of {} do not fit an input of {} with a group of {}.", weights, x, groups);
  starts = MakePaddingSymmetric(&windows);
  padded = x.Sub(0, 2).Append(Each(windows, &Window::input));
  output = Shape{x[0], weights[0]}.Append(Each(windows, &Window::output));
  geometry = GeometryOf(windows, groups);
}

Value Convolution::Padded(Value x) const { return PadIfNeeded(x, starts, padded); }

Value WithBias(Value y, Value bias) {
  if (!bias.defined()) {
    return y;
  }
  DOPPIO_REQUIRE(bias.shape() == Shape{y.size(1)}, "a bias of {} does not fit {} filters.",
                 bias.shape(), y.size(1));
  return y + graph::PerChannel(bias, y);
}

}  // namespace caffe::operators
