#include "kernels/sigmoid_loss.hpp"

#include <cmath>

#include "kernels/arithmetic.hpp"
#include "kernels/reference/zip.hpp"
#include "kernels/scalar_functors.hpp"
#include "kernels/target_range.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

bool IsIgnored(const Targets& targets, double target) {
  return targets.has_ignored && std::trunc(target) == targets.ignored;
}

void CheckTargets(const Context& context, const Targets& targets) {
  const Tensor plain = context.Plain(targets.values);
  VisitReal(plain.type(), [&](auto zero) {
    const auto* const values = plain.data<decltype(zero)>();
    for (int64_t i = 0, count = plain.count(); i < count; ++i) {
      if (!IsProbability(values[i]) && !IsIgnored(targets, values[i])) {
        FailOnTarget(i, values[i]);
      }
    }
  });
}

// f(x, target) at each position, or 0 where the target is ignored.
template <typename Function>
Tensor ZipTargets(const Context& context, const Tensor& x, const Targets& targets, Function f) {
  return Zip(context, x, targets.values, [&](auto logit, auto target) -> decltype(logit) {
    return IsIgnored(targets, target) ? 0 : f(logit, target);
  });
}

SummedLoss SigmoidLoss(const Context& context, const Tensor& x, const Targets& targets) {
  CheckTargets(context, targets);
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
