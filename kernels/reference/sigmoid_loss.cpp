#include "kernels/sigmoid_loss.hpp"

#include <cmath>

#include "kernels/arithmetic.hpp"
#include "kernels/reference/zip.hpp"
#include "kernels/scalar_functors.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// f(x, target) at each position, or 0 where the target is ignored.
template <typename Function>
Tensor ZipTargets(const Context& context, const Tensor& x, const Targets& targets, Function f) {
  return Zip(context, x, targets.values, [&](auto logit, auto target) -> decltype(logit) {
    return targets.has_ignored && std::trunc(target) == targets.ignored ? 0 : f(logit, target);
  });
}

SummedLoss SigmoidLoss(const Context& context, const Tensor& x, const Targets& targets) {
  const Tensor terms = ZipTargets(context, x, targets, [](auto logit, auto target) {
    return logit * ((logit > 0 ? 1 : 0) - target) + std::log1p(std::exp(-std::abs(logit)));
  });
  const Tensor counted = ZipTargets(context, x, targets, [](auto, auto) { return 1; });
  return {kernels::SumTo(context, terms, {}), kernels::SumTo(context, counted, {})};
}

Tensor SigmoidLossGradient(const Context& context, const Tensor& x, const Targets& targets,
                           const Tensor& factor) {
  return ZipTargets(context, x, targets, [scale = factor.Item()](auto logit, auto target) {
    return scale * (scalar::SigmoidFunctor<decltype(logit)>().Value(logit) - target);
  });
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(SigmoidLoss);
DOPPIO_REFERENCE_KERNEL(SigmoidLossGradient);

}  // namespace caffe::kernels
