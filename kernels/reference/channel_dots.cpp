#include "kernels/channel_dots.hpp"

#include <functional>
#include <numeric>

#include "base/threads.hpp"
#include "base/visit_type.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

Tensor ChannelDots(const Context& context, const Tensor& any_a, const Tensor& any_b) {
  const Tensor a = context.Dense(any_a);
  const Tensor b = context.In(a.layout(), any_b);
  Tensor dots = context.Empty(a.shape().With(1, 1), a.type());
  const int64_t channels = a.size(1);
  // The distance between a pixel's channels.
  const int64_t inner = a.layout() == Layout::kChannelsLast ? 1 : a.shape().count(2);
  VisitReal(a.type(), [&](auto zero) {
    using T = decltype(zero);
    ParallelFor(dots.count(), channels, [&](int64_t begin, int64_t end) {
      for (int64_t pixel = begin; pixel < end; ++pixel) {
        const int64_t first = pixel / inner * inner * channels + pixel % inner;
        const T* const left = a.data<T>() + first;
        const T* const right = b.data<T>() + first;
        double dot = 0;
        if (inner == 1) {
          dot = std::transform_reduce(left, left + channels, right, dot, std::plus<double>(),
                                      std::multiplies<double>());
        } else {
          for (int64_t at = 0; at < channels * inner; at += inner) {
            dot += left[at] * right[at];
          }
        }
        dots.data<T>()[pixel] = dot;
      }
    });
  });
  return dots;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(ChannelDots);

}  // namespace caffe::kernels
