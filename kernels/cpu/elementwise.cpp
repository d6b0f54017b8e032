#include "kernels/elementwise.hpp"

#include <algorithm>

#include "base/threads.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/elementwise.cpp"
#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

// f(a, b) at each position of two tensors of one shape.
template <typename Function>
Tensor ZipWide(const Context& context, const Tensor& a, const Tensor& b, const Function& f) {
  const Tensor dense_a = context.Dense(a);
  const Tensor dense_b = context.In(a.layout(), &a == &b ? dense_a : b);
  Tensor y = context.EmptyLike(dense_a);
  ParallelFor(y.count(), 1, [&](int64_t begin, int64_t end) HWY_ATTR {
    const Function local = f;
    const float* const first = dense_a.data<float>();
    const float* const second = dense_b.data<float>();
    float* const to = y.data<float>();
    int64_t i = begin;
    for (; i + Wide::kLanes <= end; i += Wide::kLanes) {
      local(Wide::Load(first + i), Wide::Load(second + i)).Store(to + i);
    }
    float rest[2][Wide::kLanes] = {};
    std::copy(first + i, first + end, rest[0]);
    std::copy(second + i, second + end, rest[1]);
    local(Wide::Load(rest[0]), Wide::Load(rest[1])).Store(rest[0]);
    std::copy_n(rest[0], end - i, to + i);
  });
  return y;
}

Tensor Map(const Context& context, const Elementwise& f, const Tensor& x) {
  Tensor y;
  VisitFunctor<Wide>(f, [&](const auto& functor) HWY_ATTR {
    y = ZipWide(context, x, x, [=](Wide value, Wide) HWY_ATTR { return functor.Value(value); });
  });
  return y;
}

Tensor MapGradient(const Context& context, const Elementwise& f, const Tensor& at,
                   const Tensor& dy) {
  Tensor dx;
  VisitFunctor<Wide>(f, [&](const auto& functor) HWY_ATTR {
    dx = ZipWide(context, at, dy,
                 [=](Wide point, Wide slope) HWY_ATTR { return slope * functor.Slope(point); });
  });
  return dx;
}

}  // namespace
}  // namespace caffe::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

DOPPIO_VECTOR_KERNEL(Map)
DOPPIO_VECTOR_KERNEL(MapGradient)
