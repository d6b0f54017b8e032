#include "kernels/lrn.hpp"

#include <algorithm>

#include "base/threads.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/lrn.cpp"
#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

// The channels of one pixel, with zeros on both sides for a window to slide over.
class PaddedPixel {
 public:
  PaddedPixel(const Context& context, const LrnWindow& window, int64_t channels)
      : reach_(std::min(window.size / 2, channels)),
        memory_(context.Zeros({channels + 2 * reach_}, ElementType::kFloat32)),
        first_(memory_.data<float>() + reach_) {}

  float* At(int64_t c) const { return first_ + c; }

  template <typename V>
  HWY_INLINE V WindowSum(V sum, int64_t c) const {
    for (int64_t offset = -reach_; offset <= reach_; ++offset) {
      sum = sum + V::Load(first_ + c + offset);
    }
    return sum;
  }

 private:
  int64_t reach_;
  Tensor memory_;
  float* first_;
};

// Calls body(zero, channel, base, base^-beta), where base is k + alpha * the mean of the squares.
template <typename Body>
HWY_INLINE void ForEachDamping(const LrnWindow& window, const float* pixel, int64_t channels,
                               const PaddedPixel& squares, const Body& body) {
  const float k = window.k;
  const float weight = window.alpha / window.size;
  ForLanes(channels, [&](auto zero, int64_t c) HWY_ATTR {
    const auto value = decltype(zero)::Load(pixel + c);
    (value * value).Store(squares.At(c));
  });
  ForLanes(channels, [&](auto zero, int64_t c) HWY_ATTR {
    using V = decltype(zero);
    const V base = MulAdd(squares.WindowSum(zero, c), V(weight), V(k));
    // Nearly every net has the default beta, which two square roots give.
    body(zero, c, base,
         window.beta == 0.75 ? V(1) / Sqrt(base * Sqrt(base)) : Pow(base, -window.beta));
  });
}

Tensor Lrn(const Context& context, const LrnWindow& window, const Tensor& any_x) {
  const Tensor x = context.ChannelsLast(any_x);
  const int64_t channels = x.size(1);
  Tensor y = context.Empty(x.shape(), x.type(), Layout::kChannelsLast);
  ParallelFor(x.size(0) * x.shape().count(2), 4 * channels,
              [&](int64_t begin, int64_t end) HWY_ATTR {
                const PaddedPixel squares(context, window, channels);
                for (int64_t pixel = begin; pixel < end; ++pixel) {
                  const float* const from = x.data<float>() + pixel * channels;
                  float* const to = y.data<float>() + pixel * channels;
                  ForEachDamping(window, from, channels, squares,
                                 [=](auto zero, int64_t c, auto /*base*/, auto damping) HWY_ATTR {
                                   (decltype(zero)::Load(from + c) * damping).Store(to + c);
                                 });
                }
              });
  return y;
}

Tensor LrnGradient(const Context& context, const LrnWindow& window, const Tensor& any_x,
                   const Tensor& any_dy) {
  const Tensor x = context.ChannelsLast(any_x);
  const Tensor dy = context.ChannelsLast(any_dy);
  const int64_t channels = x.size(1);
  const float weight = -2 * window.alpha * window.beta / window.size;
  Tensor dx = context.Empty(x.shape(), x.type(), Layout::kChannelsLast);
  ParallelFor(
      x.size(0) * x.shape().count(2), 8 * channels, [&](int64_t begin, int64_t end) HWY_ATTR {
        const PaddedPixel squares(context, window, channels);
        const PaddedPixel d_bases(context, window, channels);
        for (int64_t pixel = begin; pixel < end; ++pixel) {
          const float* const input = x.data<float>() + pixel * channels;
          const float* const slope = dy.data<float>() + pixel * channels;
          float* const to = dx.data<float>() + pixel * channels;
          ForEachDamping(window, input, channels, squares,
                         [&](auto zero, int64_t c, auto base, auto damping) HWY_ATTR {
                           using V = decltype(zero);
                           const V direct = V::Load(slope + c) * damping;
                           direct.Store(to + c);
                           (direct * V::Load(input + c) / base).Store(d_bases.At(c));
                         });
          ForLanes(channels, [&](auto zero, int64_t c) HWY_ATTR {
            using V = decltype(zero);
            MulAdd(V(weight) * V::Load(input + c), d_bases.WindowSum(zero, c), V::Load(to + c))
                .Store(to + c);
          });
        }
      });
  return dx;
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_KERNEL(Lrn)
DOPPIO_VECTOR_KERNEL(LrnGradient)
