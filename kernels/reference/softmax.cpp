#include "kernels/softmax.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/visit_type.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/reference/lines.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

Tensor Softmax(const Context& context, const Tensor& x, int axis) {
  Tensor y = x.Clone(Layout::kPlain, context.allocator);
  const Lines lines(y.shape(), axis);
  VisitReal(y.type(), [&](auto zero) {
    using T = decltype(zero);
    T* const values = y.data<T>();
    lines.ForEach([&](int64_t /*line*/, int64_t start) {
      const auto at = [&](int64_t k) -> T& { return values[start + k * lines.step]; };
      T largest = std::numeric_limits<T>::lowest();
      for (int64_t k = 0; k < lines.length; ++k) {
        largest = std::max(largest, at(k));
      }
      double sum = 0;
      for (int64_t k = 0; k < lines.length; ++k) {
        at(k) = std::exp(at(k) - largest);
        sum += at(k);
      }
      for (int64_t k = 0; k < lines.length; ++k) {
        at(k) /= sum;
      }
    });
  });
  return y;
}

Tensor SoftmaxGradient(const Context& context, const Tensor& y, const Tensor& dy, int axis) {
  const Tensor expected =
      kernels::SumTo(context, kernels::Multiply(context, y, dy), y.shape().With(axis, 1));
  return kernels::Multiply(context, y, kernels::Subtract(context, dy, expected));
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(Softmax);
DOPPIO_REFERENCE_KERNEL(SoftmaxGradient);

}  // namespace caffe::kernels
