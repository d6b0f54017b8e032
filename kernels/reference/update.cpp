#include "kernels/update.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "base/threads.hpp"
#include "base/visit_type.hpp"
#include "kernels/reference/zip.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// A history that gets no gradient decays into subnormal numbers and stays there, and arithmetic
// on those is many times slower.
template <typename T>
T NormalOrZero(T x) {
  return std::abs(x) < std::numeric_limits<T>::min() ? 0 : x;
}

template <typename T>
struct UpdateConstants {
  explicit UpdateConstants(const UpdateSettings& settings)
      : scale(settings.gradient_scale),
        decay(settings.decay.strength),
        rate(settings.rate),
        momentum(settings.momentum),
        square_decay(settings.square_decay),
        delta(settings.delta) {}

  T NextMeanSquare(T mean, T x) const {
    return NormalOrZero(square_decay * mean + (1 - square_decay) * x * x);
  }

  T scale;
  T decay;
  T rate;
  T momentum;
  T square_decay;
  T delta;
};

// A rule takes one element's gradient, advances its histories, and returns what to subtract.

struct SgdRule {
  template <typename T>
  T operator()(const UpdateConstants<T>& c, T gradient, T& velocity, T& /*unused*/) const {
    velocity = NormalOrZero(c.momentum * velocity + c.rate * gradient);
    return velocity;
  }
};

struct NesterovRule {
  template <typename T>
  T operator()(const UpdateConstants<T>& c, T gradient, T& velocity, T& /*unused*/) const {
    const T before = velocity;
    velocity = NormalOrZero(c.momentum * velocity + c.rate * gradient);
    return (1 + c.momentum) * velocity - c.momentum * before;
  }
};

struct AdaGradRule {
  template <typename T>
  T operator()(const UpdateConstants<T>& c, T gradient, T& squares, T& /*unused*/) const {
    squares += gradient * gradient;
    return c.rate * gradient / (std::sqrt(squares) + c.delta);
  }
};

struct RmsPropRule {
  template <typename T>
  T operator()(const UpdateConstants<T>& c, T gradient, T& mean_square, T& /*unused*/) const {
    mean_square = c.NextMeanSquare(mean_square, gradient);
    return c.rate * gradient / (std::sqrt(mean_square) + c.delta);
  }
};

struct AdaDeltaRule {
  template <typename T>
  T operator()(const UpdateConstants<T>& c, T gradient, T& mean_square, T& step_square) const {
    mean_square = c.NextMeanSquare(mean_square, gradient);
    const T step = gradient * std::sqrt((step_square + c.delta) / (mean_square + c.delta));
    step_square = c.NextMeanSquare(step_square, step);
    return c.rate * step;
  }
};

struct AdamRule {
  template <typename T>
  T operator()(const UpdateConstants<T>& c, T gradient, T& mean, T& mean_square) const {
    mean = NormalOrZero(c.momentum * mean + (1 - c.momentum) * gradient);
    mean_square = c.NextMeanSquare(mean_square, gradient);
    return c.rate * mean / (std::sqrt(mean_square) + c.delta);
  }
};

template <bool kL1, typename T>
T PenaltySlope(T weight) {
  return kL1 ? T(weight > 0) - T(weight < 0) : weight;
}

template <typename Rule, bool kL1, typename T>
void UpdateRun(UpdateConstants<T> c, int64_t length, const T* __restrict gradient,
               T* __restrict weight, T* __restrict history, T* __restrict second_history,
               T* __restrict update) {
  for (int64_t i = 0; i < length; ++i) {
    const T total = c.scale * gradient[i] + c.decay * PenaltySlope<kL1>(weight[i]);
    update[i] = Rule()(c, total, history[i], second_history[i]);
    weight[i] -= update[i];
  }
}

template <typename T, bool kL1>
auto UpdateRunOf(UpdateRule rule) {
  switch (rule) {
    case UpdateRule::kSgd:
      return &UpdateRun<SgdRule, kL1, T>;
    case UpdateRule::kNesterov:
      return &UpdateRun<NesterovRule, kL1, T>;
    case UpdateRule::kAdaGrad:
      return &UpdateRun<AdaGradRule, kL1, T>;
    case UpdateRule::kRmsProp:
      return &UpdateRun<RmsPropRule, kL1, T>;
    case UpdateRule::kAdaDelta:
      return &UpdateRun<AdaDeltaRule, kL1, T>;
    case UpdateRule::kAdam:
      return &UpdateRun<AdamRule, kL1, T>;
  }
  Fail("unknown update rule.");
}

// Goes in short runs, so that a small buffer can stand in for each tensor that is undefined.
template <typename T>
void UpdateElements(const UpdateSettings& settings, const Tensor& gradient,
                    const UpdateTarget& target, const Tensor& update) {
  constexpr int64_t kRunLength = 512;
  using Buffer = std::array<T, kRunLength>;
  const UpdateConstants<T> constants(settings);
  const auto run = settings.decay.l1 ? UpdateRunOf<T, true>(settings.rule)
                                     : UpdateRunOf<T, false>(settings.rule);
  ParallelFor(target.weight.count(), 4, [&](int64_t begin, int64_t end) {
    Buffer zeros = {};
    Buffer unused_history;
    Buffer unused_update;
    for (int64_t start = begin; start < end; start += kRunLength) {
      const auto at = [start](const Tensor& tensor, Buffer& stand_in) {
        return tensor.defined() ? tensor.data<T>() + start : stand_in.data();
      };
      run(constants, std::min(kRunLength, end - start), at(gradient, zeros),
          target.weight.data<T>() + start, target.history.data<T>() + start,
          at(target.second_history, unused_history), at(update, unused_update));
    }
  });
}

Tensor UpdateWeight(const Context& context, const UpdateSettings& settings, const Tensor& gradient,
                    const UpdateTarget& target) {
  const Tensor& weight = target.weight;
  const auto fits = [&](const Tensor& x) { return x.defined() && x.shape() == weight.shape(); };
  DOPPIO_REQUIRE(fits(target.history) && (!gradient.defined() || fits(gradient)) &&
                     (HistoryCount(settings.rule) == 1 || fits(target.second_history)),
                 "a weight of {} needs a gradient and a history of that shape.", weight.shape());
  Tensor update = settings.return_update ? context.Empty(weight.shape(), weight.type()) : Tensor();
  const Tensor plain = gradient.defined() ? context.Plain(gradient) : Tensor();
  VisitReal(weight.type(),
            [&](auto zero) { UpdateElements<decltype(zero)>(settings, plain, target, update); });
  return update;
}

Tensor WithDecay(const Context& context, const WeightDecay& decay, const Tensor& gradient,
                 const Tensor& weight) {
  return Zip(context, gradient, weight, [decay](auto g, auto w) {
    return g + static_cast<decltype(w)>(decay.strength) * (decay.l1 ? PenaltySlope<true>(w) : w);
  });
}

// The sum of term(element), in double. Independent lanes let the compiler vectorise it.
template <typename Term>
double SumOfTerms(const Context& context, const Tensor& x, Term term) {
  constexpr int64_t kLanes = 8;
  const Tensor dense = context.Dense(x);
  std::vector<double> sums(PartCount(x.count(), 2));
  VisitReal(x.type(), [&](auto zero) {
    const auto* const values = dense.data<decltype(zero)>();
    ParallelParts(sums.size(), x.count(), [&](int part, int64_t begin, int64_t end) {
      std::array<double, kLanes> lanes = {};
      for (; begin + kLanes <= end; begin += kLanes) {
        for (int64_t lane = 0; lane < kLanes; ++lane) {
          lanes[lane] += term(values[begin + lane]);
        }
      }
      for (; begin < end; ++begin) {
        lanes[0] += term(values[begin]);
      }
      sums[part] = std::accumulate(lanes.begin(), lanes.end(), 0.0);
    });
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double SumOfSquares(const Context& context, const Tensor& x) {
  return SumOfTerms(context, x, [](double value) { return value * value; });
}

// Zero times anything that is not finite is NaN.
bool AllFinite(const Context& context, const Tensor& x) {
  return SumOfTerms(context, x, [](double value) { return value * 0; }) == 0;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(UpdateWeight);
DOPPIO_REFERENCE_KERNEL(WithDecay);
DOPPIO_REFERENCE_KERNEL(SumOfSquares);
DOPPIO_REFERENCE_KERNEL(AllFinite);

}  // namespace caffe::kernels
