#include "graph/ops/losses/softmax_loss.hpp"

#include "base/check.hpp"
#include "kernels/rounding.hpp"
#include "kernels/softmax.hpp"
#include "kernels/softmax_loss.hpp"

namespace caffe::graph {

std::string SoftmaxLossOp::attributes() const { return fmt::format("axis={}", labels_.axis); }

Types SoftmaxLossOp::Infer(const Values& x) const {
  const Type scalar = {Shape(), x[0].element()};
  const Type lines = {x[0].shape().With(labels_.axis, 1), x[0].element()};
  return {scalar, scalar, x[0].type(), lines, lines};
}

Tensors SoftmaxLossOp::Run(const Call& x) const {
  const Context& context = x.context();
  const bool narrow = x[0].type() == ElementType::kBFloat16;
  const bool by_normalizers = narrow || x.wants(kLargest) || x.wants(kTotal);
  Tensor probabilities;
  if (!by_normalizers || x.wants(kProbabilities)) {
    const Tensor scores = narrow ? kernels::StoredAs(context, x[0], ElementType::kFloat32) : x[0];
    probabilities = kernels::Softmax(context, scores, labels_.axis);
  }
  const auto [loss, normalizers] = labels_.WithAdvice([&]() -> kernels::NormalizedLoss {
    if (by_normalizers) {
      return kernels::LossOfScores(context, x[0], labels_.Of(x[1]), floor_);
    }
    return {kernels::LabelLogLoss(context, probabilities, labels_.Of(x[1]), floor_), {}};
  });
  return {loss.sum, loss.count, probabilities, normalizers.largest, normalizers.total};
}

Values SoftmaxLossOp::Gradient(const Backprop& node) const {
  return {
      Apply<SoftmaxLossGradientOp>({node.y[kProbabilities], node.x[1], node.dy[kSum]}, labels_)};
}

Tensors SoftmaxLossGradientOp::Run(const Call& x) const {
  return {kernels::SoftmaxLossGradient(x.context(), x[0], labels_.Of(x[1]), x[2])};
}

Tensors LossOfScoresGradientOp::Run(const Call& x) const {
  return {kernels::LossOfScoresGradient(x.context(), x[0], {x[3], x[4]}, labels_.Of(x[1]), x[2],
                                        x.narrows() ? ElementType::kBFloat16 : x[2].type())};
}

}  // namespace caffe::graph
