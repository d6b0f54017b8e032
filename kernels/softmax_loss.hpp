// Softmax and cross-entropy fused into one forward and one backward kernel, which store no
// probabilities. Except in the reference back end, the scores may be in bfloat16.
#pragma once

#include "kernels/classification.hpp"

namespace caffe::kernels {

// A probability is exp(score - largest) / total. Both have the scores' shape, with size 1 on the
// class axis.
struct SoftmaxNormalizers {
  Tensor largest;
  Tensor total;
};
inline SoftmaxNormalizers On(const Context& context, const SoftmaxNormalizers& by) {
  return {On(context, by.largest), On(context, by.total)};
}

struct NormalizedLoss {
  SummedLoss loss;
  SoftmaxNormalizers normalizers;
};

// LabelLogLoss(Softmax(scores)).
extern Kernel<NormalizedLoss(const Context&, const Tensor& scores, const Labels&, double floor)>
    LossOfScores;

// SoftmaxLossGradient, in the type that is asked for: that of the scores' values, or bfloat16.
extern Kernel<Tensor(const Context&, const Tensor& scores, const SoftmaxNormalizers&, const Labels&,
                     const Tensor& factor, ElementType)>
    LossOfScoresGradient;

}  // namespace caffe::kernels
