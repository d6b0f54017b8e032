#include "layers/operators/vision/windows.hpp"

#include <algorithm>

#include "base/check.hpp"

namespace caffe::operators {
namespace {

void PadToSameSize(bool odd_one_after, Window* window) {
  window->output = (window->input + window->stride - 1) / window->stride;
  const int64_t reach = (window->output - 1) * window->stride + window->span();
  const int64_t total = std::max<int64_t>(reach - window->input, 0);
  window->pad_before = odd_one_after ? total / 2 : total - total / 2;
  window->pad_after = total - window->pad_before;
}

// Rounding up adds no window that starts beyond the input.
int64_t WindowCount(const Window& window, bool round_up) {
  const int64_t padded = window.input + window.pad_before + window.pad_after;
  const int64_t room = padded - window.span() + (round_up ? window.stride - 1 : 0);
  DOPPIO_REQUIRE(room >= 0, "its kernel spans {}, which is more than its padded input of {}.",
                 window.span(), padded);
  const int64_t last = room / window.stride;
  return round_up && window.Start(last) >= window.input ? last : last + 1;
}

}  // namespace

Shape SpatialSize(const Shape& shape) {
  DOPPIO_REQUIRE(shape.rank() >= 3, "the shape {} has no spatial axis after N and C.", shape);
  DOPPIO_REQUIRE(*std::max_element(shape.begin() + 2, shape.end()) <= kLongestAxis,
                 "the shape {} has a spatial axis longer than {}.", shape, kLongestAxis);
  return shape.Sub(2);
}

std::string AutoPadOf(const Node& node) {
  return node.Choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
}

Shape PoolingKernel(const Node& node, int axes) {
  DOPPIO_REQUIRE(node.has("kernel_shape"), "it lacks the attribute kernel_shape.");
  return node.Sizes("kernel_shape", axes, 1, 1);
}

Windows GivenWindows(const Node& node, const Shape& input, const Shape& kernel) {
  const int axes = input.rank();
  const auto fits = [](int64_t size) { return size >= 1 && size <= kLongestAxis; };
  DOPPIO_REQUIRE(kernel.rank() == axes && std::all_of(kernel.begin(), kernel.end(), fits),
                 "a kernel of {} does not fit the spatial size {}.", kernel, input);
  const Shape strides = node.Sizes("strides", axes, 1, 1);
  const Shape dilations = node.Sizes("dilations", axes, 1, 1);
  const Shape pads = node.Sizes("pads", 2 * axes, 0, 0);
  DOPPIO_REQUIRE(AutoPadOf(node) == "NOTSET" || pads == Shape::Filled(2 * axes, 0),
                 "it has both pads and an auto_pad of {}.", AutoPadOf(node));
  Windows windows;
  for (int i = 0; i < axes; ++i) {
    windows.push_back({input[i], 0, kernel[i], strides[i], dilations[i], pads[i], pads[axes + i]});
  }
  return windows;
}

Windows WindowsOf(const Node& node, const Shape& input, const Shape& kernel) {
  const std::string auto_pad = AutoPadOf(node);
  Windows windows = GivenWindows(node, input, kernel);
  for (Window& window : windows) {
    if (auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER") {
      PadToSameSize(auto_pad == "SAME_UPPER", &window);
    } else {
      window.output = WindowCount(window, node.Flag("ceil_mode"));
    }
  }
  return windows;
}

kernels::ConvolutionGeometry GeometryOf(const Windows& windows, int64_t groups) {
  return {Each(windows, &Window::kernel), Each(windows, &Window::stride),
          Each(windows, &Window::pad_before), Each(windows, &Window::dilation), groups};
}

Shape MakePaddingSymmetric(Windows* windows) {
  Shape starts = {0, 0};
  for (Window& window : *windows) {
    const int64_t room = window.input + 2 * window.pad_before - window.span();
    if (room >= 0 && room / window.stride + 1 == window.output) {
      starts.Append(0);
      continue;
    }
    const int64_t shared = std::min(window.pad_before, window.pad_after);
    starts.Append(window.pad_before - shared);
    window.input += window.pad_before + window.pad_after - 2 * shared;
    window.pad_before = shared;
    window.pad_after = shared;
  }
  return starts;
}

}  // namespace caffe::operators
