#pragma once

#include <vector>

#include "exchange/strict/operators/node.hpp"

namespace caffe::strict {

// How a convolution or a pooling slides along one spatial axis.
struct Window {
  int64_t input;
  int64_t kernel;
  int64_t stride;
  int64_t dilation;
  int64_t pad_before;
  int64_t pad_after;
  int64_t output;

  int64_t span() const { return dilation * (kernel - 1) + 1; }
  // How far the last window reaches past the end of the input. It may be below 0.
  int64_t overhang() const { return (output - 1) * stride + span() - pad_before - input; }
};

// For each spatial axis of the node's first input, with auto_pad worked out.
std::vector<Window> WindowsOf(const Node& node, const Shape& kernel);

std::string AutoPadOf(const Node& node);

// The given member of each window.
Shape Each(const std::vector<Window>& windows, int64_t Window::*member);

// The options for the kernel, stride, pad_before and dilation.
std::string WindowOptions(const std::vector<Window>& windows);

// Throws unless the input has a batch, channels, and at least one more axis.
int SpatialAxisCount(const Node& node);

}  // namespace caffe::strict
