#include "kernels/elementwise.hpp"

#include <algorithm>

#include "base/strided_loop.hpp"

#define HWY_TARGET_INCLUDE "kernels/cpu/elementwise.cpp"
#include "kernels/cpu/lanes.inc"

HWY_BEFORE_NAMESPACE();
namespace caffe::kernels::cpu::HWY_NAMESPACE {
namespace {

// `x` if it runs in `layout`'s order for at least a vector at a time, as a slice of channels does.
Tensor InRuns(const Context& context, Layout layout, const Tensor& x) {
  const bool sliced =
      layout == Layout::kChannelsLast && x.strides()[1] == 1 && x.size(1) >= Wide::kLanes;
  return sliced ? x : context.In(layout, x);
}

// f(a, b) at each position of two tensors of one shape.
template <typename Function>
Tensor ZipWide(const Context& context, const Tensor& a, const Tensor& b, const Function& f) {
  const Tensor left = InRuns(context, a.layout(), a);
  const Tensor right = &a == &b ? left : InRuns(context, a.layout(), b);
  Tensor y = context.EmptyLike(a);
  StridedLoop({&y, &left, &right})
      .RunInParallel([f, lefts = left.data<float>(), rights = right.data<float>(),
                      results = y.data<float>()](const StridedLoop::Offsets& at, int64_t length)
                         HWY_ATTR {
                           const Function local = f;
                           const float* const first = lefts + at[1];
                           const float* const second = rights + at[2];
                           float* const to = results + at[0];
                           int64_t i = 0;
                           for (; i + Wide::kLanes <= length; i += Wide::kLanes) {
                             local(Wide::Load(first + i), Wide::Load(second + i)).Store(to + i);
                           }
                           if (i < length) {
                             float rest[2][Wide::kLanes] = {};
                             std::copy(first + i, first + length, rest[0]);
                             std::copy(second + i, second + length, rest[1]);
                             local(Wide::Load(rest[0]), Wide::Load(rest[1])).Store(rest[0]);
                             std::copy_n(rest[0], length - i, to + i);
                           }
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
