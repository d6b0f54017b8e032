#include "kernels/softmax_loss.hpp"

#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/indexing.hpp"
#include "kernels/rounding.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

Tensor PowersBelow(const Context& context, const Tensor& scores, const Tensor& largest) {
  return kernels::Map(context, Elementwise(Elementwise::kExp, 1, 0),
                      kernels::Subtract(context, scores, largest));
}

NormalizedLoss LossOfScores(const Context& context, const Tensor& scores, const Labels& labels,
                            double floor) {
  const Tensor largest = kernels::TopK(context, scores, labels.axis, 1).value;
  const Tensor powers = PowersBelow(context, scores, largest);
  const Tensor total = kernels::SumTo(context, powers, largest.shape());
  return {kernels::LabelLogLoss(context, kernels::Divide(context, powers, total), labels, floor),
          {largest, total}};
}

Tensor LossOfScoresGradient(const Context& context, const Tensor& scores,
                            const SoftmaxNormalizers& by, const Labels& labels,
                            const Tensor& factor, ElementType type) {
  const Tensor probabilities =
      kernels::Divide(context, PowersBelow(context, scores, by.largest), by.total);
  return kernels::StoredAs(
      context, kernels::SoftmaxLossGradient(context, probabilities, labels, factor), type);
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(LossOfScores);
DOPPIO_REFERENCE_KERNEL(LossOfScoresGradient);

}  // namespace caffe::kernels
