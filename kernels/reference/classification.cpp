#include "kernels/classification.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/visit_type.hpp"
#include "kernels/reference/indices.hpp"
#include "kernels/reference/lines.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// Calls body(score, label) for each line of the plain `scores`, where score(k) is the line's
// element for class k, and the label is -1 if ignored.
template <typename Body>
void ForEachLabel(const Tensor& scores, const Labels& labels, Body body) {
  const Lines lines(scores.shape(), labels.axis);
  const std::vector<int64_t> classes =
      CheckedIndices(labels.values, lines.length, "label",
                     labels.has_ignored ? std::optional(labels.ignored) : std::nullopt);
  VisitReal(scores.type(), [&](auto zero) {
    using T = decltype(zero);
    T* const values = scores.data<T>();
    for (int64_t line = 0; line < lines.count; ++line) {
      T* const first = values + lines.Start(line);
      body([&](int64_t k) -> T& { return first[k * lines.step]; }, classes.at(line));
    }
  });
}

Tensor OneHot(const Context& context, const Labels& labels, const Shape& shape) {
  Tensor y = context.Zeros(shape, labels.values.type());
  ForEachLabel(y, labels, [](auto element, int64_t label) {
    if (label >= 0) {
      element(label) = 1;
    }
  });
  return y;
}

SummedLoss LabelLogLoss(const Context& context, const Tensor& probabilities, const Labels& labels,
                        double floor) {
  double sum = 0;
  double count = 0;
  ForEachLabel(context.Plain(probabilities), labels, [&](auto probability, int64_t label) {
    if (label >= 0) {
      // In this order, std::max passes NaN on: a diverged net shows it in its loss.
      sum -= std::log(std::max<double>(probability(label), floor));
      ++count;
    }
  });
  return {context.Full({}, probabilities.type(), sum),
          context.Full({}, probabilities.type(), count)};
}

Tensor SoftmaxLossGradient(const Context& context, const Tensor& probabilities,
                           const Labels& labels, const Tensor& factor) {
  Tensor dx = probabilities.Clone(Layout::kPlain, context.allocator);
  const int64_t classes = dx.size(labels.axis);
  const double scale = factor.Item();
  ForEachLabel(dx, labels, [&](auto gradient, int64_t label) {
    for (int64_t k = 0; k < classes; ++k) {
      gradient(k) = label < 0 ? 0 : scale * (gradient(k) - (k == label ? 1 : 0));
    }
  });
  return dx;
}

Accuracies TopKAccuracy(const Context& context, const Tensor& scores, const Labels& labels,
                        int64_t top_k) {
  const int64_t classes = scores.size(labels.axis);
  // The last entry counts all classes together.
  std::vector<double> right(classes + 1);
  std::vector<double> seen(classes + 1);
  ForEachLabel(context.Plain(scores), labels, [&](auto score, int64_t label) {
    if (label < 0) {
      return;
    }
    int64_t rivals = 0;
    for (int64_t k = 0; k < classes; ++k) {
      rivals += k != label && !(score(k) < score(label)) ? 1 : 0;
    }
    for (const int64_t entry : {label, classes}) {
      right[entry] += rivals < top_k && !std::isnan(score(label)) ? 1 : 0;
      ++seen[entry];
    }
  });
  std::transform(right.begin(), right.end(), seen.begin(), right.begin(),
                 [](double hits, double total) { return hits / std::max(total, 1.0); });
  const Tensor shares = Tensor::FromVector({classes + 1}, right).To(scores.type());
  return {shares.Slice(0, classes, 1).Reshape({}), shares.Slice(0, 0, classes)};
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(OneHot);
DOPPIO_REFERENCE_KERNEL(LabelLogLoss);
DOPPIO_REFERENCE_KERNEL(SoftmaxLossGradient);
DOPPIO_REFERENCE_KERNEL(TopKAccuracy);

}  // namespace caffe::kernels
