// What each update rule does to one element, written once for every back end.
#pragma once

#include <cfloat>
#include <cmath>

#include "base/check.hpp"
#include "base/portable.hpp"
#include "kernels/update.hpp"

namespace caffe::kernels::scalar {

// Flushes subnormal numbers to zero. A history that gets no gradient decays into subnormals and
// stays there, and arithmetic on those is many times slower.
template <typename T>
DOPPIO_PORTABLE T NormalOrZero(T x) {
  return std::abs(x) < static_cast<T>(sizeof(T) == sizeof(float) ? FLT_MIN : DBL_MIN) ? 0 : x;
}

template <typename T>
struct UpdateConstants {
  UpdateConstants() = default;
  explicit UpdateConstants(const UpdateSettings& settings)
      : scale(settings.gradient_scale),
        decay(settings.decay.strength),
        shrink(settings.shrink),
        rate(settings.rate),
        momentum(settings.momentum),
        square_decay(settings.square_decay),
        delta(settings.delta) {}

  DOPPIO_PORTABLE T NextMeanSquare(T mean, T x) const {
    return NormalOrZero(square_decay * mean + (1 - square_decay) * x * x);
  }

  T scale;
  T decay;
  T shrink;
  T rate;
  T momentum;
  T square_decay;
  T delta;
};

// A rule takes one element's gradient, advances its histories, and returns what to subtract.

template <typename T>
struct SgdRule : UpdateConstants<T> {
  DOPPIO_PORTABLE T Step(T gradient, T& velocity, T& /*unused*/) const {
    velocity = NormalOrZero(this->momentum * velocity + this->rate * gradient);
    return velocity;
  }
};

template <typename T>
struct NesterovRule : UpdateConstants<T> {
  DOPPIO_PORTABLE T Step(T gradient, T& velocity, T& /*unused*/) const {
    const T before = velocity;
    velocity = NormalOrZero(this->momentum * velocity + this->rate * gradient);
    return (1 + this->momentum) * velocity - this->momentum * before;
  }
};

template <typename T>
struct AdaGradRule : UpdateConstants<T> {
  DOPPIO_PORTABLE T Step(T gradient, T& squares, T& /*unused*/) const {
    squares += gradient * gradient;
    return this->rate * gradient / (std::sqrt(squares) + this->delta);
  }
};

template <typename T>
struct RmsPropRule : UpdateConstants<T> {
  DOPPIO_PORTABLE T Step(T gradient, T& mean_square, T& /*unused*/) const {
    mean_square = this->NextMeanSquare(mean_square, gradient);
    return this->rate * gradient / (std::sqrt(mean_square) + this->delta);
  }
};

template <typename T>
struct AdaDeltaRule : UpdateConstants<T> {
  DOPPIO_PORTABLE T Step(T gradient, T& mean_square, T& step_square) const {
    mean_square = this->NextMeanSquare(mean_square, gradient);
    const T step = gradient * std::sqrt((step_square + this->delta) / (mean_square + this->delta));
    step_square = this->NextMeanSquare(step_square, step);
    return this->rate * step;
  }
};

template <typename T>
struct AdamRule : UpdateConstants<T> {
  DOPPIO_PORTABLE T Step(T gradient, T& mean, T& mean_square) const {
    mean = NormalOrZero(this->momentum * mean + (1 - this->momentum) * gradient);
    mean_square = this->NextMeanSquare(mean_square, gradient);
    return this->rate * mean / (std::sqrt(mean_square) + this->delta);
  }
};

// Calls `visit` with the rule of `settings`.
template <typename T, typename Visitor>
void VisitRule(const UpdateSettings& settings, const Visitor& visit) {
  const UpdateConstants<T> constants(settings);
  switch (settings.rule) {
    case UpdateRule::kSgd:
      return visit(SgdRule<T>{constants});
    case UpdateRule::kNesterov:
      return visit(NesterovRule<T>{constants});
    case UpdateRule::kAdaGrad:
      return visit(AdaGradRule<T>{constants});
    case UpdateRule::kRmsProp:
      return visit(RmsPropRule<T>{constants});
    case UpdateRule::kAdaDelta:
      return visit(AdaDeltaRule<T>{constants});
    case UpdateRule::kAdam:
      return visit(AdamRule<T>{constants});
  }
}

template <typename T>
DOPPIO_PORTABLE T PenaltyDerivative(bool l1, T weight) {
  return l1 ? T(weight > 0) - T(weight < 0) : weight;
}

// What to subtract from `weight`.
template <typename Rule, typename T>
DOPPIO_PORTABLE T UpdateOf(const Rule& rule, bool l1, T gradient, T weight, T& history,
                           T& second_history) {
  const T total = rule.scale * gradient + rule.decay * PenaltyDerivative(l1, weight);
  return rule.Step(total, history, second_history) + rule.shrink * weight;
}

inline void CheckUpdate(UpdateRule rule, const Tensor& gradient, const UpdateTarget& target) {
  const Shape& shape = target.weight.shape();
  const auto fits = [&](const Tensor& x) { return x.defined() && x.shape() == shape; };
  DOPPIO_REQUIRE(fits(target.history) && (!gradient.defined() || fits(gradient)) &&
                     (HistoryCount(rule) == 1 || fits(target.second_history)),
                 "a weight of {} needs a gradient and a history of that shape.", shape);
}

}  // namespace caffe::kernels::scalar
