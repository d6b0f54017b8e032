// The solvers' weight updates.
#pragma once

#include <vector>

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

enum class UpdateRule { kSgd, kNesterov, kAdaGrad, kRmsProp, kAdaDelta, kAdam };

// How many running values a rule keeps for each element of a weight.
constexpr int HistoryCount(UpdateRule rule) {
  return rule == UpdateRule::kAdaDelta || rule == UpdateRule::kAdam ? 2 : 1;
}

// Adds strength * w, or for L1 strength * sign(w), to the gradient of w.
struct WeightDecay {
  double strength;
  bool l1;
};

struct UpdateSettings {
  UpdateRule rule;
  double gradient_scale;  // Applied before the decay.
  WeightDecay decay;
  double rate;          // For Adam, times its bias correction.
  double momentum;      // Of SGD, Nesterov and Adam.
  double square_decay;  // Of the mean squares that RMSProp, AdaDelta and Adam keep.
  double delta;
  bool return_update;
  double shrink;  // Decoupled weight decay, as in AdamW: the fraction of the weight to subtract.
};

// Plain tensors of one shape, which an update writes to. Only some rules have a second history.
struct UpdateTarget {
  Tensor weight;
  Tensor history;
  Tensor second_history;
};

// In one pass: scales the gradient, adds the decay, applies the rule, and subtracts the result
// from the weight. An undefined gradient is zeros. Returns what was subtracted, if asked to.
extern Kernel<Tensor(const Context&, const UpdateSettings&, const Tensor& gradient,
                     const UpdateTarget&)>
    UpdateWeight;

// What UpdateWeight takes, for one of several weights.
struct WeightUpdate {
  UpdateSettings settings;
  Tensor gradient;
  UpdateTarget target;
  Tensor rounded;  // If defined, it gets the new weight. It is channels-last, in bfloat16.
};

// Scales gradients down by limit / norm, where that is less than 1. An undefined norm does nothing.
struct Clipping {
  Tensor norm;  // From GradientNorm.
  double limit;
};

// UpdateWeight for each update, with gradient clipping. All must have the same rule and element
// type, and share no memory that is written.
extern Kernel<std::vector<Tensor>(const Context&, const std::vector<WeightUpdate>&,
                                  const Clipping&)>
    UpdateWeights;

// The global L2 norm of the gradients, as a float64 scalar. All must have the same element type.
extern Kernel<Tensor(const Context&, const std::vector<Tensor>& gradients)> GradientNorm;

// The gradient with the decay added, for solvers that take an update stage by stage.
extern Kernel<Tensor(const Context&, const WeightDecay&, const Tensor& gradient,
                     const Tensor& weight)>
    WithDecay;

extern Kernel<double(const Context&, const Tensor& x)> SumOfSquares;

// False if any element is infinite or NaN.
extern Kernel<bool(const Context&, const Tensor& x)> AllFinite;

}  // namespace kernels
}  // namespace caffe
