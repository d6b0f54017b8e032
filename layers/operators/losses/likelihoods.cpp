// The losses of classifiers. They do not use graph::SoftmaxLoss, which takes the logarithm of a
// probability, and so is infinite where that underflows.
#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/indexing/gather.hpp"
#include "graph/ops/reducing/exponentials.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/scattering/elements.hpp"
#include "graph/ops/scattering/positions.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/typed/logic.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

// The first input: (N, classes, any...).
Value ScoresOf(const Node& node) {
  const Value scores = node.real(0);
  DOPPIO_REQUIRE(scores.rank() >= 2 && scores.size(1) > 0,
                 "its scores are {}, but must have at least one class along axis 1.",
                 scores.shape());
  return scores;
}

Value NegativeLogLikelihood(const Node& node, Value log_probabilities) {
  const Shape shape = log_probabilities.shape();
  const Shape items = shape.Sub(0, 1).Append(shape.Sub(2));
  DOPPIO_REQUIRE(node.input(1).shape() == items, "its labels are {}, but scores of {} need {}.",
                 node.input(1).shape(), shape, items);
  const Value class_weights =
      node.has_input(2) ? node.real(2) : graph::Full(log_probabilities, {shape[1]}, 1);
  DOPPIO_REQUIRE(class_weights.shape() == Shape{shape[1]},
                 "its weights are {}, but it has {} classes.", class_weights.shape(), shape[1]);

  Value labels = graph::StopGradient(node.input(1));
  Value ignored;
  if (node.has("ignore_index")) {
    const Value label = node.Constant(Tensor::FromVector<int64_t>({}, {node.Int("ignore_index")}));
    const Values alike = node.PromoteTypes({labels, label});
    ignored = graph::Equal(alike[0], alike[1]);
  }
  const auto unless_ignored = [&](Value x) {
    return ignored.defined() ? graph::Where(ignored, graph::Full(x, {}, 0), x) : x;
  };
  labels = unless_ignored(labels);

  // Gather refuses a negative label, which Positions would count from the end.
  const Value weights = unless_ignored(graph::Gather(class_weights, labels));
  const Value positions = graph::Positions(graph::Reshape(labels, shape.With(1, 1)), shape[1]);
  const Value picked = graph::GatherElements(log_probabilities, positions, 1);
  const Value losses = -unless_ignored(graph::Reshape(picked, items)) * weights;
  const std::string reduction = node.Choice("reduction", {"mean", "sum", "none"});
  if (reduction == "none") {
    return losses;
  }
  const Value sum = graph::SumFrom(losses, 0);
  return reduction == "sum" ? sum : sum / graph::SumFrom(weights, 0);
}

Values LowerLikelihoodLoss(const Node& node) {
  return {NegativeLogLikelihood(node, ScoresOf(node))};
}

Values LowerCrossEntropyLoss(const Node& node) {
  const Value log_probabilities = graph::LogSoftmax(ScoresOf(node), 1);
  return {NegativeLogLikelihood(node, log_probabilities), log_probabilities};
}

const Registration kLikelihoods({
    {"NegativeLogLikelihoodLoss", LowerLikelihoodLoss, 3, {"ignore_index", "reduction"}},
    {"SoftmaxCrossEntropyLoss", LowerCrossEntropyLoss, 3, {"ignore_index", "reduction"}},
});

}  // namespace
}  // namespace caffe::operators
