// The cross-entropy of sigmoid(x) and a target for each element of x.
#pragma once

#include "kernels/classification.hpp"

namespace caffe {
namespace kernels {

struct Targets {
  Tensor values;  // Probabilities, in the shape of x.
  bool has_ignored;
  int ignored;  // Compared with the integer part of each value.
};
inline Targets On(const Context& context, Targets targets) {
  targets.values = On(context, targets.values);
  return targets;
}

// The sum over the targets that are not ignored. It stays finite for any finite x. Throws if one of
// those targets is not a probability.
extern Kernel<SummedLoss(const Context&, const Tensor& x, const Targets&)> SigmoidLoss;

// factor * (sigmoid(x) - target), and 0 for ignored targets. The factor is a scalar.
extern Kernel<Tensor(const Context&, const Tensor& x, const Targets&, const Tensor& factor)>
    SigmoidLossGradient;

}  // namespace kernels
}  // namespace caffe
