#include "kernels/cpu/convolution/overlap.hpp"

#include <algorithm>

namespace caffe::kernels::cpu {
namespace {

// Along one axis, where the tap of that index falls at the first place.
int64_t FirstPixel(const Overlap& overlap, int axis, int64_t index) {
  return overlap.placement.first[axis] + index * overlap.placement.gap[axis];
}

// The places at which it falls on the input.
Span PlacesOnInput(const Overlap& overlap, int axis, int64_t index) {
  const auto places_before = [&](int64_t pixel) {
    const int64_t distance = std::max<int64_t>(pixel - FirstPixel(overlap, axis, index), 0);
    return std::min(CeilDivide(distance, overlap.placement.stride[axis]), overlap.output[axis]);
  };
  return {places_before(0), places_before(overlap.input[axis])};
}

int64_t IndexAlong(int axis, const Shape& sizes, int64_t number) {
  return number / sizes.count(axis + 1) % sizes[axis];
}

}  // namespace

double Overlap::Share() const {
  double share = 1;
  for (int axis = 0; axis < kernel.rank(); ++axis) {
    int64_t pairs = 0;
    for (int64_t index = 0; index < kernel[axis]; ++index) {
      pairs += PlacesOnInput(*this, axis, index).size();
    }
    share *= static_cast<double>(pairs) / static_cast<double>(kernel[axis] * output[axis]);
  }
  return share;
}

bool Overlap::Reads(int64_t place, Span taps) const {
  for (int64_t tap = taps.begin; tap < taps.end; ++tap) {
    bool inside = true;
    for (int axis = 0; inside && axis < kernel.rank(); ++axis) {
      const int64_t pixel = FirstPixel(*this, axis, IndexAlong(axis, kernel, tap)) +
                            IndexAlong(axis, output, place) * placement.stride[axis];
      inside = pixel >= 0 && pixel < input[axis];
    }
    if (inside) {
      return true;
    }
  }
  return false;
}

Tensor Overlap::OutputsOf(int64_t tap, Tensor y) const {
  for (int axis = 0; axis < kernel.rank(); ++axis) {
    const Span places = PlacesOnInput(*this, axis, IndexAlong(axis, kernel, tap));
    y = y.Slice(axis + 2, places.begin, places.size());
  }
  return y;
}

Tensor Overlap::InputsOf(int64_t tap, Tensor x) const {
  for (int axis = 0; axis < kernel.rank(); ++axis) {
    const int64_t index = IndexAlong(axis, kernel, tap);
    const Span places = PlacesOnInput(*this, axis, index);
    const int64_t stride = placement.stride[axis];
    x = x.Every(axis + 2, FirstPixel(*this, axis, index) + places.begin * stride, stride,
                places.size());
  }
  return x;
}

}  // namespace caffe::kernels::cpu
