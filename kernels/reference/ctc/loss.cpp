#include <algorithm>
#include <cmath>
#include <vector>

#include "base/threads.hpp"
#include "base/visit_type.hpp"
#include "kernels/ctc/ctc.hpp"
#include "kernels/reference/ctc/label_rows.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

constexpr double kImpossible = -HUGE_VAL;

// ln(e^a + e^b).
double LogAdd(double a, double b) {
  if (a == kImpossible || b == kImpossible) {
    return a == kImpossible ? b : a;
  }
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// The states that a path passes through: the labels, with a blank before and after each.
LabelRow StatesOf(const LabelRow& labels, int64_t blank) {
  LabelRow states = {blank};
  for (const int64_t label : labels) {
    states.insert(states.end(), {label, blank});
  }
  return states;
}

// A number for each state of each step. Reversing one reverses both the steps and the states.
using Trellis = std::vector<double>;

template <typename Sequence>
Sequence Reversed(Sequence sequence) {
  std::reverse(sequence.begin(), sequence.end());
  return sequence;
}

// The log of the chance of arriving at each state, before its own class is drawn. A path starts in
// one of the first two. It then stays, moves on by one, or skips a blank between unequal labels.
Trellis Arrivals(const Trellis& draws, const LabelRow& states) {
  const size_t width = states.size();
  Trellis arrivals(draws.size(), kImpossible);
  std::fill_n(arrivals.begin(), std::min({size_t{2}, width, draws.size()}), 0);
  for (size_t at = width; at < draws.size(); ++at) {
    const size_t state = at % width;
    const size_t reach =
        state >= 2 && states[state] != states[state - 2] ? 2 : std::min<size_t>(state, 1);
    for (size_t from = at - width - reach; from <= at - width; ++from) {
      arrivals[at] = LogAdd(arrivals[at], arrivals[from] + draws[from]);
    }
  }
  return arrivals;
}

// Returns an item's loss, and subtracts from each derivative the share of the paths that have that
// class at that step. The item's classes at one step are `stride` after those of the step before.
template <typename T>
double ItemLoss(const T* log_probabilities, int64_t steps, int64_t stride, const LabelRow& states,
                T* derivatives) {
  const size_t width = states.size();
  const auto offset = [&](size_t at) { return at / width * stride + states[at % width]; };
  Trellis draws(steps * width);
  for (size_t at = 0; at < draws.size(); ++at) {
    draws[at] = log_probabilities[offset(at)];
  }
  const Trellis before = Arrivals(draws, states);
  const Trellis after = Reversed(Arrivals(Reversed(draws), Reversed(states)));
  const auto through = [&](size_t at) { return before[at] + draws[at] + after[at]; };
  double total = kImpossible;
  for (size_t at = 0; at < std::min(width, draws.size()); ++at) {
    total = LogAdd(total, through(at));
  }
  if (total == kImpossible) {
    return 0;
  }
  for (size_t at = 0; at < draws.size(); ++at) {
    derivatives[offset(at)] -= std::exp(through(at) - total);
  }
  return -total;
}

CtcLosses CtcLoss(const Context& context, const Tensor& log_probabilities, const Tensor& labels,
                  int64_t blank) {
  constexpr int64_t kCostOfState = 100;
  const Tensor x = context.Plain(log_probabilities);
  const int64_t steps = x.size(0);
  const int64_t items = x.size(1);
  const int64_t classes = x.size(2);
  const std::vector<LabelRow> rows = LabelRows(labels, {classes, blank});
  const CtcLosses losses = {context.Empty({items}, x.type()), context.Zeros(x.shape(), x.type())};
  VisitReal(x.type(), [&](auto zero) {
    using T = decltype(zero);
    ParallelFor(
        items, kCostOfState * steps * (2 * labels.size(1) + 1), [&](int64_t begin, int64_t end) {
          for (int64_t item = begin; item < end; ++item) {
            losses.values.data<T>()[item] = ItemLoss(x.data<T>() + item * classes, steps,
                                                     items * classes, StatesOf(rows[item], blank),
                                                     losses.derivatives.data<T>() + item * classes);
          }
        });
  });
  return losses;
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(CtcLoss);

}  // namespace caffe::kernels
