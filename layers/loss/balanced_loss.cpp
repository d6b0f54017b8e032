#include "layers/loss/balanced_loss.hpp"

#include <cmath>

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

using kernels::Elementwise;

// 1 where x is 0, and elsewhere 0.
graph::Value IsZero(graph::Value x) {
  const graph::Value size = graph::Map(Elementwise(Elementwise::kAbs), x);
  return -graph::Map(Elementwise(Elementwise::kStep), size) + 1;
}

graph::Value Softplus(graph::Value x) { return graph::Map(Elementwise(Elementwise::kSoftplus), x); }

}  // namespace

graph::CrossEntropy BalancedSigmoidLoss(const LossParameter& param, graph::Value scores,
                                        graph::Value targets) {
  DOPPIO_REQUIRE(param.negative_weight() >= 0 && std::isfinite(param.negative_weight()),
                 "negative_weight is {}, but must be 0 or more.", param.negative_weight());
  DOPPIO_REQUIRE(
      !param.has_ignore_label() || (param.ignore_label() != 0 && param.ignore_label() != 1),
      "ignore_label is {}, which leaves balance_classes only one class.", param.ignore_label());
  const graph::Value x = graph::Flatten(scores, 1);
  const graph::Value truth = graph::Flatten(graph::StopGradient(targets), 1);
  const graph::Value is_positive = IsZero(truth + -1);
  const graph::Value is_negative = IsZero(truth);
  const auto by_item = [&](graph::Value terms) { return graph::SumTo(terms, {x.size(0), 1}); };
  const graph::Value positives = by_item(is_positive);
  const graph::Value negatives = by_item(is_negative);
  const graph::Value weighted =
      negatives * by_item(is_positive * Softplus(-x)) +
      param.negative_weight() * positives * by_item(is_negative * Softplus(x));
  const graph::Value counted = positives + negatives;
  return {graph::SumTo(weighted / graph::Clip(counted, 1, HUGE_VAL), {}), graph::SumTo(counted, {}),
          graph::Value()};
}

}  // namespace caffe
