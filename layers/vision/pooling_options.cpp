#include "layers/vision/pooling_options.hpp"

#include <algorithm>
#include <climits>

#include "base/check.hpp"
#include "layers/vision/side_padding.hpp"

namespace caffe {
namespace {

using kernels::PoolingAxis;

// An option is one size for all axes, or a list with one for each, or a height and a width.
struct WindowOption {
  const char* name;
  const char* stem;
  bool has_size;
  int64_t size;
  const google::protobuf::RepeatedField<uint32_t>& list;
  bool has_height;
  bool has_width;
  Shape pair;
};

Shape SizesOf(const WindowOption& option, int axes) {
  DOPPIO_REQUIRE(option.has_height == option.has_width,
                 "it needs both {0}_h and {0}_w, or neither.", option.stem);
  DOPPIO_REQUIRE(!option.has_size || option.list.empty(), "it has both {0} and {0}s. Use one form.",
                 option.name);
  if (option.has_height) {
    DOPPIO_REQUIRE(!option.has_size && option.list.empty(),
                   "it has both {0} and {1}_h and {1}_w. Use one form.", option.name, option.stem);
    DOPPIO_REQUIRE(axes == 2, "{0}_h and {0}_w are for 2 spatial axes, but its bottom has {1}.",
                   option.stem, axes);
    return option.pair;
  }
  if (option.list.size() <= 1) {
    return Shape::Filled(axes, option.list.empty() ? option.size : option.list[0]);
  }
  DOPPIO_REQUIRE(option.list.size() == axes,
                 "{} has {} values, but its bottom has {} spatial axes.", option.name,
                 option.list.size(), axes);
  return {option.list.begin(), option.list.end()};
}

void RequireWindows(const Shape& kernel, const Shape& stride) {
  const auto [least, most] = std::minmax_element(kernel.begin(), kernel.end());
  DOPPIO_REQUIRE(*least >= 1,
                 "kernel_size is {}, but must be at least 1. Set it, or global_pooling.", kernel);
  DOPPIO_REQUIRE(*most <= INT_MAX, "kernel_size is {}, but may be at most {}.", kernel, INT_MAX);
  DOPPIO_REQUIRE(std::count(stride.begin(), stride.end(), 0) == 0,
                 "stride is {}, but must be at least 1.", stride);
}

}  // namespace

PoolingAxes PoolingAxesOf(const PoolingParameter& p, const Shape& size) {
  DOPPIO_REQUIRE(!p.has_kernel_depth() && p.temporal_stride() == 1,
                 "kernel_depth and temporal_stride are for C3D's layers. Give kernel_size and "
                 "stride once for each axis.");
  const int rank = size.rank();
  const Shape given =
      SizesOf({"kernel_size", "kernel", p.has_kernel_size(), p.kernel_size(), p.kernel_sizes(),
               p.has_kernel_h(), p.has_kernel_w(), Shape{p.kernel_h(), p.kernel_w()}},
              rank);
  const Shape stride =
      SizesOf({"stride", "stride", p.has_stride(), p.stride(), p.strides(), p.has_stride_h(),
               p.has_stride_w(), Shape{p.stride_h(), p.stride_w()}},
              rank);
  const Shape pad = SizesOf({"pad", "pad", p.has_pad(), p.pad(), p.pads(), p.has_pad_h(),
                             p.has_pad_w(), Shape{p.pad_h(), p.pad_w()}},
                            rank);
  const Shape none = Shape::Filled(rank, 0);
  const auto require_global = [](bool holds) {
    DOPPIO_REQUIRE(holds, "global_pooling takes no kernel size, stride or pad.");
  };
  if (p.global_pooling()) {
    require_global(given == none && stride == Shape::Filled(rank, 1));
  } else {
    RequireWindows(given, stride);
  }
  const Shape& kernel = p.global_pooling() ? size : given;
  const SidePadding padding = SidePaddingOf(p, pad, size, kernel, stride);
  PoolingAxes axes;
  for (int i = 0; i < rank; ++i) {
    axes.push_back({size[i], 0, kernel[i], stride[i], padding.before[i], padding.after[i],
                    /*counts_pad=*/p.pool() != PoolingParameter::AVE_EXC_PAD});
  }
  if (!IsPadded(axes)) {
    return axes;
  }
  require_global(!p.global_pooling());
  for (const PoolingAxis& axis : axes) {
    DOPPIO_REQUIRE(std::max(axis.pad, axis.end_pad) < axis.kernel,
                   "pad is {}, but must be less than the kernel, {}.",
                   axis.pad < axis.kernel ? padding.after : padding.before, kernel);
  }
  DOPPIO_REQUIRE(p.pool() != PoolingParameter::STOCHASTIC, "STOCHASTIC pooling takes no pad.");
  return axes;
}

bool RoundsUp(const PoolingParameter& param) {
  return param.round_mode() == PoolingParameter::CEIL && param.ceil_mode() && param.pad_type() == 0;
}

bool IsPadded(const PoolingAxes& axes) {
  return std::any_of(axes.begin(), axes.end(),
                     [](const PoolingAxis& axis) { return axis.pad > 0 || axis.end_pad > 0; });
}

Shape Each(const PoolingAxes& axes, int64_t PoolingAxis::*member) {
  Shape values;
  for (const PoolingAxis& axis : axes) {
    values.Append(axis.*member);
  }
  return values;
}

}  // namespace caffe
