#include <cmath>

#include "kernels/arithmetic.hpp"
#include "kernels/cuda/reduce.hpp"
#include "kernels/cuda/zip.hpp"
#include "kernels/softmax.hpp"

namespace caffe::kernels::cuda {
namespace {

template <typename T>
Tensor Softmax(const Context& context, const Tensor& x, int axis) {
  const Shape line = x.shape().With(axis, 1);
  const Tensor powers =
      Zip<T>(context, x, ReduceTo<Max<T>>(context, x, line),
             [] DOPPIO_ON_GPU(T value, T largest) { return std::exp(value - largest); });
  return kernels::Divide(context, powers, kernels::SumTo(context, powers, line));
}

}  // namespace

DOPPIO_CUDA_KERNEL(Softmax);
DOPPIO_CUDA_BY_REFERENCE(SoftmaxGradient);

}  // namespace caffe::kernels::cuda
