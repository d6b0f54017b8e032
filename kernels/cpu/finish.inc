// Storing results with their epilogue. Include it in place of lanes.inc.
#include "kernels/cpu/finish.hpp"
#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {

// Finishes kPixels by kVectors vectors, which start at `channel`, and stores them at
// result + pixels[p] + channel. Each term is tested for once, and not for each vector.
template <typename V, size_t kPixels, size_t kVectors>
HWY_INLINE void StoreFinished(std::array<std::array<V, kVectors>, kPixels>& sums,
                              const Finish& finish, float* result, const int64_t* pixels,
                              int64_t channel) {
  const auto each = [&](const auto& change) HWY_ATTR {
#pragma GCC unroll 16
    for (size_t p = 0; p < kPixels; ++p) {
#pragma GCC unroll 4
      for (size_t v = 0; v < kVectors; ++v) {
        change(sums[p][v], pixels[p], channel + static_cast<int64_t>(v) * V::kLanes);
      }
    }
  };
  if (finish.scale != nullptr) {
    each([&](V& sum, int64_t, int64_t c) HWY_ATTR {
      sum = MulAdd(sum, V::Load(finish.scale + c),
                   finish.shift != nullptr ? V::Load(finish.shift + c) : V());
    });
  } else if (finish.shift != nullptr) {
    each([&](V& sum, int64_t, int64_t c) HWY_ATTR { sum = sum + V::Load(finish.shift + c); });
  }
  if (finish.addend != nullptr) {
    each([&](V& sum, int64_t pixel, int64_t c)
             HWY_ATTR { sum = sum + V::Load(finish.addend + pixel + c); });
  }
  if (finish.negative_slope == 0) {
    each([](V& sum, int64_t, int64_t) HWY_ATTR { sum = AtLeast(sum, V()); });
  } else if (finish.negative_slope != 1) {
    const ReluFunctor<V, false> relu = {V(finish.negative_slope)};
    each([&](V& sum, int64_t, int64_t) HWY_ATTR { sum = relu.Value(sum); });
  }
  if (finish.ceiling != INFINITY) {
    const V ceiling(finish.ceiling);
    each([&](V& sum, int64_t, int64_t) HWY_ATTR { sum = Select(sum > ceiling, ceiling, sum); });
  }
  each([&](V& sum, int64_t pixel, int64_t c) HWY_ATTR { sum.Store(result + pixel + c); });
}

}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
