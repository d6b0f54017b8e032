// Cross-entropies, each summed to a scalar. A gradient flows only from that sum to the first input.
// As in Caffe, clamping a probability to `floor` bounds the loss, but does not make its gradient
// zero.
#pragma once

#include "graph/graph.hpp"
#include "graph/ops/losses/labels.hpp"

namespace caffe::graph {

struct CrossEntropy {
  Value sum;
  Value count;          // The number of labels not ignored; undefined if there are no labels.
  Value probabilities;  // Softmax(scores); undefined for the losses that have no softmax.
};

// The sum of -ln(max(probability of the label, floor)).
Value LabelLogLoss(Value probabilities, Value labels, double floor,
                   const LabelAttributes& attributes);

// The same, of Softmax(scores).
CrossEntropy SoftmaxLoss(Value scores, Value labels, double floor,
                         const LabelAttributes& attributes);

// The sum of -weights * ln(max(Softmax(scores), floor)), with weights of the scores' shape.
CrossEntropy WeightedSoftmaxLoss(Value scores, Value weights, int axis, double floor);

// The cross-entropy of Sigmoid(scores) and target probabilities of the same shape. Ignores
// `attributes.axis`.
CrossEntropy SigmoidLoss(Value scores, Value targets, const LabelAttributes& attributes);

}  // namespace caffe::graph
