// Lists of axes and of positions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "base/check.hpp"
#include "base/shape.hpp"

namespace caffe {

// The axes in [first, last).
inline Shape AxesBetween(int first, int last) {
  Shape axes;
  for (int axis = first; axis < last; ++axis) {
    axes.Append(axis);
  }
  return axes;
}

// `order`, then the axes below `rank` that it leaves out.
inline Shape CompletedOrder(Shape order, int rank) {
  for (int axis = 0; axis < rank; ++axis) {
    if (std::count(order.begin(), order.end(), axis) == 0) {
      order.Append(axis);
    }
  }
  return order;
}

inline Shape WithoutAxes(const Shape& shape, const Shape& axes) {
  Shape left;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (std::count(axes.begin(), axes.end(), axis) == 0) {
      left.Append(shape[axis]);
    }
  }
  return left;
}

// `count` positions from `first` on.
inline std::vector<int64_t> Positions(int64_t first, int64_t count) {
  constexpr int64_t kLongestAxis = 1 << 26;
  DOPPIO_REQUIRE(count >= 0 && count <= kLongestAxis, "an axis of {} is out of range.", count);
  std::vector<int64_t> positions(count);
  std::iota(positions.begin(), positions.end(), first);
  return positions;
}

// For each of `output` pixels, the index of the input pixel that the Upsample layer copies.
inline std::vector<int64_t> NearestPositions(int64_t input, int64_t output) {
  std::vector<int64_t> positions = Positions(0, output);
  for (int64_t& position : positions) {
    position = position * input / output;
  }
  return positions;
}

}  // namespace caffe
