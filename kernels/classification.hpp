// Kernels that compare class scores with labels. Each throws on a label that is not an integer in
// [0, classes), unless it is the ignored label.
#pragma once

#include "kernels/kernel.hpp"

namespace caffe {
namespace kernels {

// The labels of scores: (outer..., classes, inner...).
struct Labels {
  Tensor values;  // Of any shape with outer * inner elements.
  int axis;       // The class axis of the scores.
  bool has_ignored;
  int ignored;
};
inline Labels On(const Context& context, Labels labels) {
  labels.values = On(context, labels.values);
  return labels;
}

// The result has the scores' `shape`: 1 at each label and 0 elsewhere, and all 0 for an ignored
// label.
extern Kernel<Tensor(const Context&, const Labels&, const Shape& shape)> OneHot;

// Two scalars.
struct SummedLoss {
  Tensor sum;
  Tensor count;  // The number of labels that are not ignored.
};

// The sum of -ln(max(probability of the label, floor)).
extern Kernel<SummedLoss(const Context&, const Tensor& probabilities, const Labels&, double floor)>
    LabelLogLoss;

// factor * (probabilities - one-hot labels), and 0 for ignored labels: the gradient of
// LabelLogLoss(Softmax(x)) with respect to x. The factor is a scalar.
extern Kernel<Tensor(const Context&, const Tensor& probabilities, const Labels&,
                     const Tensor& factor)>
    SoftmaxLossGradient;

struct Accuracies {
  Tensor overall;   // A scalar.
  Tensor by_class;  // (classes); 0 for a class that no label names.
};

// The fraction of labels for which fewer than `top_k` other classes score at least as high. A label
// whose score is NaN counts as wrong.
extern Kernel<Accuracies(const Context&, const Tensor& scores, const Labels&, int64_t top_k)>
    TopKAccuracy;

}  // namespace kernels
}  // namespace caffe
