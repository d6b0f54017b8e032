#include "kernels/sampling.hpp"

#include "base/strided_loop.hpp"
#include "base/threads.hpp"
#include "base/visit_type.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// Element i is draw(&stream) after i * draws_each earlier draws.
template <typename Draw>
Tensor Sample(const Context& context, const Shape& shape, ElementType type, Random stream,
              int draws_each, Draw draw) {
  Tensor y = context.Empty(shape, type);
  VisitReal(type, [&](auto zero) {
    auto* const values = y.data<decltype(zero)>();
    ParallelFor(y.count(), 4, [&](int64_t begin, int64_t end) {
      Random own = stream.Skipped(begin * draws_each);
      for (int64_t i = begin; i < end; ++i) {
        values[i] = draw(&own);
      }
    });
  });
  return y;
}

Tensor SampleUniform(const Context& context, const Shape& shape, ElementType type, double low,
                     double high, Random stream) {
  return Sample(context, shape, type, stream, 1,
                [=](Random* random) { return low + (high - low) * random->Uniform(); });
}

Tensor SampleGaussian(const Context& context, const Shape& shape, ElementType type, double mean,
                      double deviation, Random stream) {
  return Sample(context, shape, type, stream, 2,
                [=](Random* random) { return mean + deviation * random->Gaussian(); });
}

Tensor Drop(const Context& context, const Tensor& x, double ratio, double gain, Random stream) {
  Tensor y = context.EmptyLike(x);
  // Never read: its offsets are the row-major positions.
  const Tensor positions = Tensor::Borrow(nullptr, x.shape(), x.type());
  const StridedLoop loop = {&y, &x, &positions};
  const StridedLoop::Offsets steps = loop.steps();
  VisitReal(x.type(), [&](auto zero) {
    using T = decltype(zero);
    T* const to = y.data<T>();
    const T* const from = x.data<T>();
    const T factors[] = {0, static_cast<T>(gain)};
    loop.RunInParallel([&](const StridedLoop::Offsets& at, int64_t length) {
      for (int64_t i = 0; i < length; ++i) {
        const bool kept = stream.Skipped(at[2] + i * steps[2]).Uniform() >= ratio;
        to[at[0] + i] = from[at[1] + i * steps[1]] * factors[kept];
      }
    });
  });
  return y;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(SampleUniform);
DOPPIO_REFERENCE_KERNEL(SampleGaussian);
DOPPIO_REFERENCE_KERNEL(Drop);

}  // namespace caffe::kernels
