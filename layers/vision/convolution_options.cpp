#include "layers/vision/convolution_options.hpp"

#include <algorithm>
#include <climits>
#include <optional>

#include "base/check.hpp"
#include "layers/vision/side_padding.hpp"

namespace caffe {
namespace {

// An option is a list with one value for all axes or one for each, or else a height and a width.
struct SizeOption {
  const char* list_name;
  const google::protobuf::RepeatedField<uint32_t>& list;
  std::optional<int64_t> fallback;
  int64_t least;
  const char* pair_name = "";
  bool has_pair = false;
  Shape pair = {};
};

Shape ReadSizes(const SizeOption& option, int axes) {
  Shape sizes = option.pair;
  if (option.has_pair) {
    DOPPIO_REQUIRE(option.list.empty(), "it has both {0} and {1}_h or {1}_w. Use one form.",
                   option.list_name, option.pair_name);
    DOPPIO_REQUIRE(axes == 2, "{0}_h and {0}_w are for 2 spatial axes, but its bottom has {1}.",
                   option.pair_name, axes);
    DOPPIO_REQUIRE(std::min(sizes[0], sizes[1]) >= option.least,
                   "{0}_{1} is missing or 0. Give both {0}_h and {0}_w, or else {2}.",
                   option.pair_name, sizes[0] == 0 ? 'h' : 'w', option.list_name);
  } else if (option.list.size() > 1) {
    DOPPIO_REQUIRE(option.list.size() == axes,
                   "{} has {} values, but its bottom has {} spatial axes.", option.list_name,
                   option.list.size(), axes);
    sizes = {option.list.begin(), option.list.end()};
  } else {
    DOPPIO_REQUIRE(!option.list.empty() || option.fallback || axes == 0, "it needs {}.",
                   option.list_name);
    sizes = Shape::Filled(axes, option.list.empty() ? option.fallback.value_or(0) : option.list[0]);
  }
  for (const int64_t size : sizes) {
    DOPPIO_REQUIRE(size >= option.least && size <= INT_MAX, "{} is {}, but must be from {} to {}.",
                   option.list_name, sizes, option.least, INT_MAX);
  }
  return sizes;
}

}  // namespace

kernels::ConvolutionGeometry GeometryOf(const ConvolutionParameter& param, const Shape& size) {
  DOPPIO_REQUIRE(
      !param.has_kernel_depth() && param.temporal_stride() == 1 && param.temporal_pad() == 0,
      "kernel_depth, temporal_stride and temporal_pad are for C3D's layers. Give kernel_size, "
      "stride and pad once for each axis.");
  const int axes = size.rank();
  kernels::ConvolutionGeometry geometry;
  geometry.kernel = ReadSizes({"kernel_size",
                               param.kernel_size(),
                               std::nullopt,
                               1,
                               "kernel",
                               param.has_kernel_h() || param.has_kernel_w(),
                               {param.kernel_h(), param.kernel_w()}},
                              axes);
  geometry.stride = ReadSizes({"stride",
                               param.stride(),
                               1,
                               1,
                               "stride",
                               param.has_stride_h() || param.has_stride_w(),
                               {param.stride_h(), param.stride_w()}},
                              axes);
  geometry.pad = ReadSizes({"pad",
                            param.pad(),
                            0,
                            0,
                            "pad",
                            param.has_pad_h() || param.has_pad_w(),
                            {param.pad_h(), param.pad_w()}},
                           axes);
  geometry.dilation = ReadSizes({"dilation", param.dilation(), 1, 1}, axes);
  Shape span;
  for (int axis = 0; axis < axes; ++axis) {
    span.Append(geometry.Span(axis));
  }
  const SidePadding padding = SidePaddingOf(param, geometry.pad, size, span, geometry.stride);
  geometry.pad = padding.before;
  geometry.end_pad = padding.after;
  geometry.groups = param.group();
  DOPPIO_REQUIRE(geometry.groups >= 1, "group is 0, but must be at least 1.");
  return geometry;
}

Shape CheckedOutputSize(const kernels::ConvolutionGeometry& geometry, const Shape& input) {
  const Shape output = geometry.OutputSize(input);
  DOPPIO_REQUIRE(std::all_of(output.begin(), output.end(), [](int64_t size) { return size >= 1; }),
                 "its input of {} is too small for a kernel of {} with dilation {} and pad {}: the "
                 "output would be {}.",
                 input, geometry.kernel, geometry.dilation, geometry.pad, output);
  return output;
}

}  // namespace caffe
