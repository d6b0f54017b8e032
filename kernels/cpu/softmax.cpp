#include "kernels/softmax.hpp"

#include <algorithm>

#include "base/threads.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/softmax.cpp"
#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

Tensor Softmax(const Context& context, const Tensor& any_x, int axis) {
  // In these two cases, a layout makes the scores of one softmax neighbours in memory.
  const bool innermost = any_x.shape().count(axis + 1) == 1;
  if (any_x.count() == 0 || (!innermost && axis != 1)) {
    return kernels::Softmax.Reference(context, any_x, axis);
  }
  const Layout layout = innermost ? Layout::kPlain : Layout::kChannelsLast;
  const Tensor x = context.In(layout, any_x);
  const int64_t length = x.size(axis);
  Tensor y = context.Empty(x.shape(), x.type(), layout);
  ParallelFor(x.count() / length, 8 * length, [&](int64_t begin, int64_t end) HWY_ATTR {
    const float* const from = x.data<float>();
    float* const to = y.data<float>();
    for (int64_t line = begin * length; line < end * length; line += length) {
      const float largest = *std::max_element(from + line, from + line + length);
      float sum = 0;
      ForLanes(length, [&](auto zero, int64_t i) HWY_ATTR {
        using V = decltype(zero);
        const V power = Exp(V::Load(from + line + i) - V(largest));
        power.Store(to + line + i);
        sum += power.Sum();
      });
      std::transform(to + line, to + line + length, to + line,
                     [=](float power) { return power / sum; });
    }
  });
  return y;
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_KERNEL(Softmax)
