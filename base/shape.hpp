#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <vector>

namespace caffe {

constexpr int kMaxBlobAxes = 32;

// One 64-bit number for each axis: sizes, and by extension strides and indices. Never allocates.
class Shape {
 public:
  Shape() { std::fill_n(sizes_, kUsualAxes, 0); }
  Shape(const Shape& other) { *this = other; }
  Shape& operator=(const Shape& other) {
    if (this == &other) {
      return *this;
    }
    rank_ = other.rank_;
    std::memcpy(sizes_, other.sizes_, kUsualAxes * sizeof(int64_t));
    if (rank_ > kUsualAxes) {
      std::memcpy(sizes_, other.sizes_, rank_ * sizeof(int64_t));
    }
    return *this;
  }
  Shape(std::initializer_list<int64_t> sizes) : Shape(sizes.begin(), sizes.end()) {}
  explicit Shape(const std::vector<int>& sizes) : Shape(sizes.begin(), sizes.end()) {}
  template <typename Iterator, typename = decltype(*std::declval<Iterator>())>
  Shape(Iterator first, Iterator last) : Shape() {
    for (; first != last; ++first) {
      Append(*first);
    }
  }
  static Shape Filled(int rank, int64_t value);

  int rank() const { return rank_; }
  int64_t operator[](int axis) const { return sizes_[axis]; }
  int64_t& operator[](int axis) { return sizes_[axis]; }
  const int64_t* begin() const { return sizes_; }
  const int64_t* end() const { return sizes_ + rank_; }

  // The product of the sizes in [first, last). Throws if one is negative, or on overflow.
  int64_t count(int first, int last) const;
  int64_t count(int first = 0) const { return count(first, rank_); }

  // The index of `axis`, which counts from the end when negative. Throws if there is no such axis.
  int Axis(int axis) const;

  Shape& Append(int64_t size);
  Shape& Append(const Shape& more);
  Shape Sub(int first, int last) const { return {begin() + first, begin() + last}; }
  Shape Sub(int first) const { return Sub(first, rank_); }
  Shape With(int axis, int64_t size) const;
  // Without the leading sizes of 1, which old files pad weights with.
  Shape Trimmed() const;
  // A shape of three axes: (product of the sizes before `axis`, size of `axis`, product after it).
  Shape Around(int axis) const { return {count(0, axis), sizes_[axis], count(axis + 1)}; }

  // Throws if a size does not fit.
  std::vector<int> ToInts() const;
  // "64 x 3 x 28 x 28", or "()" for a scalar.
  std::string ToString() const;

 private:
  // Shapes are copied often, so entries beyond this many are copied only if the rank needs them.
  static constexpr int kUsualAxes = 4;

  int rank_ = 0;
  int64_t sizes_[kMaxBlobAxes];
};

inline bool operator==(const Shape& a, const Shape& b) {
  return a.rank() == b.rank() && std::equal(a.begin(), a.end(), b.begin());
}
inline bool operator!=(const Shape& a, const Shape& b) { return !(a == b); }
std::ostream& operator<<(std::ostream& out, const Shape& shape);

// The shape that NumPy's rule broadcasts `a` and `b` to. Throws if there is none.
Shape BroadcastShapes(const Shape& a, const Shape& b);

}  // namespace caffe
