#include "c/optimizer.hpp"

#include <cmath>

#include "c/status.hpp"

namespace caffe::c {
namespace {

using kernels::UpdateRule;

constexpr double kAdamMomentum = 0.9;
constexpr double kAdamSquareDecay = 0.999;
constexpr double kRmsPropSquareDecay = 0.99;
constexpr double kEpsilon = 1e-8;

UpdateRule RuleOf(const doppio_optimizer& optimizer) {
  switch (CodeIn(optimizer)) {
    case DOPPIO_OPTIMIZER_ADAMW:
    case DOPPIO_OPTIMIZER_ADAM:
      return UpdateRule::kAdam;
    case DOPPIO_OPTIMIZER_SGD:
      return UpdateRule::kSgd;
    case DOPPIO_OPTIMIZER_NESTEROV:
      return UpdateRule::kNesterov;
    case DOPPIO_OPTIMIZER_RMSPROP:
      return UpdateRule::kRmsProp;
    default:
      Fail("optimizer is {}, which is not a doppio_optimizer.", CodeIn(optimizer));
  }
}

double NotNegative(double value, const char* name) {
  DOPPIO_REQUIRE(std::isfinite(value) && value >= 0, "{} is {}, but must be finite and at least 0.",
                 name, value);
  return value;
}

}  // namespace

Optimizer::Optimizer(const doppio_train_options& options)
    : rule_(RuleOf(options.optimizer)),
      decouples_decay_(options.optimizer == DOPPIO_OPTIMIZER_ADAMW),
      rate_(NotNegative(options.learning_rate, "learning_rate")),
      momentum_(NotNegative(options.momentum, "momentum")),
      weight_decay_(NotNegative(options.weight_decay, "weight_decay")),
      max_gradient_norm_(NotNegative(options.clip_gradients, "clip_gradients")) {
  DOPPIO_REQUIRE(rate_ > 0, "learning_rate is not set. For fine-tuning with AdamW, try 1e-4.");
  DOPPIO_REQUIRE(momentum_ < 1, "momentum is {}, but must be less than 1.", momentum_);
  DOPPIO_REQUIRE(momentum_ == 0 || rule_ == UpdateRule::kSgd || rule_ == UpdateRule::kNesterov,
                 "momentum is set, but is only for SGD and Nesterov.");
  DOPPIO_REQUIRE(momentum_ > 0 || rule_ != UpdateRule::kNesterov,
                 "Nesterov needs a momentum. Try 0.9.");
}

void Optimizer::set_rate(double rate) { rate_ = NotNegative(rate, "the learning rate"); }

void Optimizer::Update(Net<float>* net) {
  vector<kernels::WeightUpdate> updates;
  vector<Tensor> gradients;
  for (size_t i = 0; i < net->learnable_params().size(); ++i) {
    Blob<float>* const weight = net->learnable_params()[i];
    if (net->params_lr()[i] == 0) {
      continue;
    }
    Tensor gradient;
    if (!weight->diff()->known_zero()) {
      gradient = gradients.emplace_back(weight->diff_tensor());
    }
    updates.push_back({SettingsFor(net->params_lr()[i], net->params_weight_decay()[i]), gradient,
                       TargetOf(weight), Tensor()});
  }
  const Tensor norm = kernels::GradientNorm(net->context(), gradients);
  DOPPIO_REQUIRE(std::isfinite(norm.Item()),
                 "the gradient is not finite. Lower the learning rate, or scale the inputs.");
  kernels::UpdateWeights(net->context(), updates,
                         {max_gradient_norm_ > 0 ? norm : Tensor(), max_gradient_norm_});
  ++updates_;
}

kernels::UpdateSettings Optimizer::SettingsFor(double lr_mult, double decay_mult) const {
  kernels::UpdateSettings settings = {};
  settings.rule = rule_;
  settings.gradient_scale = 1;
  settings.rate = rate_ * lr_mult;
  settings.momentum = momentum_;
  settings.delta = kEpsilon;
  if (decouples_decay_) {
    settings.shrink = settings.rate * weight_decay_ * decay_mult;
  } else {
    settings.decay.strength = weight_decay_ * decay_mult;
  }
  if (rule_ == UpdateRule::kRmsProp) {
    settings.square_decay = kRmsPropSquareDecay;
  } else if (rule_ == UpdateRule::kAdam) {
    const double root_correction = std::sqrt(1 - std::pow(kAdamSquareDecay, updates_ + 1));
    settings.momentum = kAdamMomentum;
    settings.square_decay = kAdamSquareDecay;
    settings.delta *= decouples_decay_ ? root_correction : 1;
    settings.rate *= root_correction / (1 - std::pow(kAdamMomentum, updates_ + 1));
  }
  return settings;
}

kernels::UpdateTarget Optimizer::TargetOf(Blob<float>* weight) {
  vector<Tensor>& history = histories_[weight];
  while (static_cast<int>(history.size()) < kernels::HistoryCount(rule_)) {
    history.push_back(Tensor::Full(weight->dims(), ElementType::kFloat32, 0));
  }
  return {weight->mutable_data_tensor(), history[0], history.size() > 1 ? history[1] : Tensor()};
}

}  // namespace caffe::c
