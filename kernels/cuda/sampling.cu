#include "kernels/cuda/walk.hpp"
#include "kernels/sampling.hpp"

namespace caffe::kernels::cuda {
namespace {

template <typename T>
Tensor SampleUniform(const Context& context, const Shape& shape, ElementType type, double low,
                     double high, Random stream) {
  Tensor y = context.Empty(shape, type);
  T* const to = Elements<T>(context, y);
  ForEach(context, y.count(), [=] DOPPIO_ON_GPU(int64_t i) {
    to[i] = low + (high - low) * stream.Skipped(i).Uniform();
  });
  return y;
}

template <typename T>
Tensor SampleGaussian(const Context& context, const Shape& shape, ElementType type, double mean,
                      double deviation, Random stream) {
  Tensor y = context.Empty(shape, type);
  T* const to = Elements<T>(context, y);
  ForEach(context, y.count(), [=] DOPPIO_ON_GPU(int64_t i) {
    to[i] = mean + deviation * stream.Skipped(2 * i).Gaussian();
  });
  return y;
}

template <typename T>
Tensor Drop(const Context& context, const Tensor& x, double ratio, double gain, Random stream) {
  Tensor y = context.EmptyLike(x);
  // Never read: its offsets are the row-major positions.
  const Tensor positions = Tensor::Borrow(nullptr, x.shape(), x.type());
  const Walk walk = {&y, &x, &positions};
  const T factor = gain;
  const T* const from = Elements<T>(context, x);
  T* const to = Elements<T>(context, y);
  ForEach(context, y.count(), [=] DOPPIO_ON_GPU(int64_t i) {
    const Walk::Offsets at = walk(i);
    to[at.first] = from[at.second] * (stream.Skipped(at.third).Uniform() >= ratio ? factor : 0);
  });
  return y;
}

}  // namespace

DOPPIO_CUDA_KERNEL(SampleUniform);
DOPPIO_CUDA_KERNEL(SampleGaussian);
DOPPIO_CUDA_KERNEL(Drop);

}  // namespace caffe::kernels::cuda
