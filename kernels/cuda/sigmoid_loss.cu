#include <cmath>

#include "kernels/arithmetic.hpp"
#include "kernels/cuda/zip.hpp"
#include "kernels/scalar_functors.hpp"
#include "kernels/sigmoid_loss.hpp"

namespace caffe::kernels::cuda {
namespace {

struct Ignoring {
  template <typename T>
  DOPPIO_PORTABLE bool operator()(T target) const {
    return active && std::trunc(target) == ignored;
  }

  bool active;
  int ignored;
};

template <typename T>
SummedLoss SigmoidLoss(const Context& context, const Tensor& x, const Targets& targets) {
  const Ignoring ignores = {targets.has_ignored, targets.ignored};
  const Tensor terms =
      Zip<T>(context, x, targets.values, [=] DOPPIO_ON_GPU(T logit, T target) -> T {
        const T loss =
            logit * ((logit > 0 ? 1 : 0) - target) + std::log1p(std::exp(-std::abs(logit)));
        return ignores(target) ? 0 : loss;
      });
  const Tensor counted = Zip<T>(context, x, targets.values, [=] DOPPIO_ON_GPU(T, T target) -> T {
    return ignores(target) ? 0 : 1;
  });
  return {kernels::SumTo(context, terms, {}), kernels::SumTo(context, counted, {})};
}

template <typename T>
Tensor SigmoidLossGradient(const Context& context, const Tensor& x, const Targets& targets,
                           const Tensor& factor) {
  const Ignoring ignores = {targets.has_ignored, targets.ignored};
  const T* const scale = Elements<T>(context, factor);
  return Zip<T>(context, x, targets.values, [=] DOPPIO_ON_GPU(T logit, T target) -> T {
    return ignores(target) ? 0 : *scale * (scalar::SigmoidFunctor<T>().Value(logit) - target);
  });
}

}  // namespace

DOPPIO_CUDA_KERNEL(SigmoidLoss);
DOPPIO_CUDA_KERNEL(SigmoidLossGradient);

}  // namespace caffe::kernels::cuda
