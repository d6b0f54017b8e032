// The padding of Synopsys's fork, which may differ between the two ends of an axis.
#pragma once

#include <algorithm>
#include <climits>

#include "base/check.hpp"
#include "base/shape.hpp"

namespace caffe {

// Each has an entry for every spatial axis.
struct SidePadding {
  Shape before;
  Shape after;
};

// TensorFlow's SAME padding: the output size is size / stride, rounded up. If the total padding is
// odd, the extra pixel goes at the end.
inline SidePadding SamePadding(const Shape& size, const Shape& span, const Shape& stride) {
  SidePadding padding;
  for (int axis = 0; axis < size.rank(); ++axis) {
    const int64_t rest = size[axis] % stride[axis];
    const int64_t total = std::max<int64_t>(span[axis] - (rest == 0 ? stride[axis] : rest), 0);
    padding.before.Append(total / 2);
    padding.after.Append(total - total / 2);
  }
  return padding;
}

// The padding from pad_l, pad_r, pad_t, pad_b and pad_type, in the options of a convolution or a
// pooling whose ordinary padding is `pad`. If all four sides are 0 they count as unset, because
// converters write those zeros in every layer.
template <typename Options>
SidePadding SidePaddingOf(const Options& options, const Shape& pad, const Shape& size,
                          const Shape& span, const Shape& stride) {
  const Shape sides = {options.pad_t(), options.pad_l(), options.pad_b(), options.pad_r()};
  const int64_t widest = *std::max_element(sides.begin(), sides.end());
  DOPPIO_REQUIRE(options.pad_type() <= 1, "pad_type is {}, but must be 0, or 1 for SAME.",
                 options.pad_type());
  if (options.pad_type() == 1) {  // In that fork it overrides the other options.
    return SamePadding(size, span, stride);
  }
  if (widest == 0) {
    return {pad, pad};
  }
  DOPPIO_REQUIRE(pad == Shape::Filled(pad.rank(), 0),
                 "it has both pad, and pad_l, pad_r, pad_t or pad_b. Use one form.");
  DOPPIO_REQUIRE(size.rank() == 2,
                 "pad_l, pad_r, pad_t and pad_b are for 2 spatial axes, but its bottom has {}.",
                 size.rank());
  DOPPIO_REQUIRE(widest <= INT_MAX, "a side's padding is {}, but may be at most {}.", widest,
                 INT_MAX);
  return {sides.Sub(0, 2), sides.Sub(2)};
}

}  // namespace caffe
