#include "base/shape.hpp"

#include <climits>
#include <ostream>

#include "base/check.hpp"

namespace caffe {

Shape Shape::Filled(int rank, int64_t value) {
  Shape shape;
  while (shape.rank() < rank) {
    shape.Append(value);
  }
  return shape;
}

int64_t Shape::count(int first, int last) const {
  DOPPIO_REQUIRE(0 <= first && first <= last && last <= rank_,
                 "axes {} to {} are not within the shape {}.", first, last, *this);
  // A size of 0 leaves the strides of the other axes as large as ever, so those must fit too.
  int64_t product = 1;
  bool empty = false;
  for (int axis = first; axis < last; ++axis) {
    DOPPIO_REQUIRE(sizes_[axis] >= 0, "the shape {} has a negative size.", *this);
    empty = empty || sizes_[axis] == 0;
    DOPPIO_REQUIRE(sizes_[axis] == 0 || !__builtin_mul_overflow(product, sizes_[axis], &product),
                   "the shape {} has more elements than 64 bits can count.", *this);
  }
  return empty ? 0 : product;
}

int Shape::Axis(int axis) const {
  DOPPIO_REQUIRE(-rank_ <= axis && axis < rank_, "there is no axis {} in the shape {}.", axis,
                 *this);
  return axis < 0 ? axis + rank_ : axis;
}

Shape& Shape::Append(int64_t size) {
  DOPPIO_REQUIRE(rank_ < kMaxBlobAxes, "a shape may have at most {} axes.", kMaxBlobAxes);
  sizes_[rank_++] = size;
  return *this;
}

Shape& Shape::Append(const Shape& more) {
  for (const int64_t size : more) {
    Append(size);
  }
  return *this;
}

Shape Shape::With(int axis, int64_t size) const {
  Shape changed = *this;
  changed[Axis(axis)] = size;
  return changed;
}

Shape Shape::Trimmed() const {
  return {std::find_if(begin(), end(), [](int64_t size) { return size != 1; }), end()};
}

std::vector<int> Shape::ToInts() const {
  for (const int64_t size : *this) {
    DOPPIO_REQUIRE(size <= INT_MAX, "the shape {} has a size above {}.", *this, INT_MAX);
  }
  return {begin(), end()};
}

std::string Shape::ToString() const {
  return rank_ == 0 ? "()" : fmt::format("{}", fmt::join(begin(), end(), " x "));
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << shape.ToString(); }

Shape BroadcastShapes(const Shape& a, const Shape& b) {
  Shape result = a.rank() >= b.rank() ? a : b;
  const Shape& shorter = a.rank() >= b.rank() ? b : a;
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    int64_t& size = result[result.rank() - shorter.rank() + axis];
    DOPPIO_REQUIRE(size == shorter[axis] || size == 1 || shorter[axis] == 1,
                   "the shapes {} and {} do not broadcast.", a, b);
    size = size == 1 ? shorter[axis] : size;
  }
  return result;
}

}  // namespace caffe
