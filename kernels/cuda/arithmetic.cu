#include "kernels/arithmetic.hpp"
#include "kernels/channel_dots.hpp"
#include "kernels/cuda/blocks/reduce.hpp"
#include "kernels/cuda/channel_sums.hpp"
#include "kernels/cuda/held.hpp"
#include "kernels/cuda/zip.hpp"
#include "kernels/rounding.hpp"

namespace caffe::kernels::cuda {
namespace {

template <typename T>
Tensor WeightedSum(const Context& context, double alpha, const Tensor& a, double beta,
                   const Tensor& b) {
  const T of_a = alpha;
  const T of_b = beta;
  return Zip<T>(context, a, b, [=] DOPPIO_ON_GPU(T x, T y) { return of_a * x + of_b * y; });
}

template <typename T>
Tensor Add(const Context& context, const Tensor& a, const Tensor& b) {
  return WeightedSum<T>(context, 1, a, 1, b);
}

template <typename T>
Tensor Subtract(const Context& context, const Tensor& a, const Tensor& b) {
  return WeightedSum<T>(context, 1, a, -1, b);
}

template <typename T>
Tensor Multiply(const Context& context, const Tensor& a, const Tensor& b) {
  return Zip<T>(context, a, b, [] DOPPIO_ON_GPU(T x, T y) { return x * y; });
}

template <typename T>
Tensor Divide(const Context& context, const Tensor& a, const Tensor& b) {
  return Zip<T>(context, a, b, [] DOPPIO_ON_GPU(T x, T y) { return x / y; });
}

template <typename T>
Tensor Scaled(const Context& context, const Tensor& x, double factor) {
  if (factor == 1) {
    return x;
  }
  const T gain = factor;
  return Zip<T>(context, x, x, [=] DOPPIO_ON_GPU(T value, T) { return gain * value; });
}

template <typename T>
Tensor SumTo(const Context& context, const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) {
    return kernels::StoredAs(context, x, ValueTypeOf(x));
  }
  if (x.rank() >= 2 && x.count() > 0 && shape == PerChannel(x.shape()) &&
      x.Is(Layout::kChannelsLast)) {
    return ChannelSums(context, x).Reshape(shape);
  }
  return IsHeldNarrow(x) ? ReduceTo<Sum<float>, BFloat16>(context, x, shape)
                         : ReduceTo<Sum<T>>(context, x, shape);
}

template <typename T>
Tensor ChannelDots(const Context& context, const Tensor& a, const Tensor& b) {
  return SumTo<T>(context, Multiply<T>(context, a, b), a.shape().With(1, 1));
}

template <typename T>
Maximum Largest(const Context& context, const std::vector<Tensor>& candidates) {
  const Tensor& second = candidates.at(1);
  const Layout layout = second.layout();
  Maximum best = {second.Clone(layout, context.allocator),
                  context.Full(second.shape(), ElementType::kInt32, 1, layout)};
  T* const value = Elements<T>(context, best.value);
  auto* const choice = Elements<int32_t>(context, best.choice);
  for (int index = 0; index < static_cast<int>(candidates.size()); index += index == 0 ? 2 : 1) {
    const Tensor candidate = context.In(layout, candidates[index]);
    const T* const rival = Elements<T>(context, candidate);
    ForEach(context, second.count(), [=] DOPPIO_ON_GPU(int64_t i) {
      if (rival[i] > value[i]) {
        value[i] = rival[i];
        choice[i] = index;
      }
    });
  }
  return best;
}

template <typename T>
Tensor WhereChosen(const Context& context, const Tensor& x, const Tensor& choice, int index) {
  return Zip<T, int32_t>(context, x, choice, [=] DOPPIO_ON_GPU(T value, int32_t chosen) {
    return chosen == index ? value : T{0};
  });
}

}  // namespace

DOPPIO_CUDA_KERNEL(Add);
DOPPIO_CUDA_KERNEL(Subtract);
DOPPIO_CUDA_KERNEL(Multiply);
DOPPIO_CUDA_KERNEL(Divide);
DOPPIO_CUDA_KERNEL(Scaled);
DOPPIO_CUDA_KERNEL(WeightedSum);
DOPPIO_CUDA_KERNEL(SumTo);
DOPPIO_CUDA_KERNEL(ChannelDots);
DOPPIO_CUDA_KERNEL(Largest);
DOPPIO_CUDA_KERNEL(WhereChosen);
DOPPIO_CUDA_BY_REFERENCE(Concatenate);
DOPPIO_CUDA_BY_REFERENCE(StoredAs);

}  // namespace caffe::kernels::cuda
