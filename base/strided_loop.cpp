#include "base/strided_loop.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "base/threads.hpp"

namespace caffe {

StridedLoop::StridedLoop(std::initializer_list<const Tensor*> tensors)
    : count_((*tensors.begin())->count()) {
  const Shape& shape = (*tensors.begin())->shape();
  for (const Tensor* tensor : tensors) {
    DOPPIO_REQUIRE(tensor->defined(), "the tensor is not defined.");
    DOPPIO_REQUIRE(tensor->shape() == shape, "the shapes {} and {} differ.", shape,
                   tensor->shape());
  }
  int long_axes = 0;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] > 1) {
      Axis added = {shape[axis], {}};
      std::transform(tensors.begin(), tensors.end(), added.strides.begin(),
                     [&](const Tensor* tensor) { return tensor->strides()[axis]; });
      int place = long_axes++;
      for (; place > 0 && axes_[place - 1].strides[0] > added.strides[0]; --place) {
        axes_[place] = axes_[place - 1];
      }
      axes_[place] = added;
    }
  }
  const auto continues = [](const Axis& inner, const Axis& outer) {
    return std::equal(inner.strides.begin(), inner.strides.end(), outer.strides.begin(),
                      [&](int64_t step, int64_t next) { return step * inner.size == next; });
  };
  for (int axis = 0; axis < long_axes; ++axis) {
    if (rank_ > 0 && continues(axes_[rank_ - 1], axes_[axis])) {
      axes_[rank_ - 1].size *= axes_[axis].size;
    } else {
      axes_[rank_++] = axes_[axis];
    }
  }
  if (rank_ == 0) {
    axes_[rank_++] = {1, {}};
  }
}

void StridedLoop::RunInParallel(Body body) const {
  ParallelFor(count_, 1, [&](int64_t begin, int64_t end) { RunRange(begin, end, body); });
}

void StridedLoop::RunRange(int64_t begin, int64_t end, Body body) const {
  Shape index = Shape::Filled(rank_, 0);
  Offsets offsets = {};
  const auto move = [&](int axis, int64_t distance) {
    index[axis] += distance;
    for (size_t k = 0; k < offsets.size(); ++k) {
      offsets[k] += distance * axes_[axis].strides[k];
    }
  };
  int64_t rest = begin;
  for (int axis = 0; axis < rank_; ++axis) {
    move(axis, rest % axes_[axis].size);
    rest /= axes_[axis].size;
  }
  while (begin < end) {
    const int64_t length = std::min(axes_[0].size - index[0], end - begin);
    body(offsets, length);
    begin += length;
    move(0, length);
    for (int axis = 0; axis + 1 < rank_ && index[axis] == axes_[axis].size; ++axis) {
      move(axis, -index[axis]);
      move(axis + 1, 1);
    }
  }
}

}  // namespace caffe
