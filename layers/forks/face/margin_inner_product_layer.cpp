#include "layers/forks/face/margin_inner_product_layer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/indexing/gather.hpp"
#include "graph/ops/losses/classification.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"
#include "layers/forks/face/labelled_items.hpp"
#include "layers/linear/unit_weights.hpp"

namespace caffe {
namespace {

// Keeps a vector of zeros from giving NaN.
constexpr double kLeastSquare = 1e-30;

graph::Value RowDots(graph::Value a, graph::Value b) { return graph::SumTo(a * b, {a.size(0), 1}); }

// SphereFace's psi, and its derivative in the cosine.
struct Psi {
  graph::Value value;
  graph::Value derivative;
};

// (-1)^k cos(m angle) - 2 k, for an angle between k pi / m and (k + 1) pi / m. So it falls all the
// way to pi. cos(m angle) is a Chebyshev polynomial of the cosine, by their recurrence.
Psi PsiOf(graph::Value cosine, int m) {
  const graph::Value zero = graph::Full(cosine, {}, 0);
  const graph::Value one = graph::Full(cosine, {}, 1);
  Psi before = {one, zero};
  Psi wave = {cosine, one};
  graph::Value k = zero;
  graph::Value sign = one;
  for (int n = 1; n < m; ++n) {
    before = std::exchange(wave, {2 * cosine * wave.value - before.value,
                                  2 * (wave.value + cosine * wave.derivative) - before.derivative});
    const kernels::Elementwise step(kernels::Elementwise::kStep, -std::cos(n * M_PI / m));
    const graph::Value beyond = graph::Map(step, -cosine);
    k = k + beyond;
    sign = sign - 2 * sign * beyond;
  }
  return {sign * wave.value - 2 * k, sign * wave.derivative};
}

// |x| psi for each row of x, and the unit row of `weights` beside it. Its true gradient is
// a weights + b x, which the fork divides by the length of (a, b).
graph::Value MarginScores(graph::Value x, graph::Value weights, int m) {
  const graph::Value length = graph::Pow(RowDots(x, x) + kLeastSquare, 0.5);
  const graph::Value cosine = RowDots(x, weights) / length;
  const Psi psi = PsiOf(cosine, m);
  const graph::Value a = psi.derivative;
  const graph::Value b = (psi.value - cosine * a) / length;
  const graph::Value direction = (a * weights + b * x) * graph::Pow(a * a + b * b, -0.5);
  return graph::WithGradientOf(length * psi.value, RowDots(x, graph::StopGradient(direction)));
}

}  // namespace

template <typename Dtype>
void MarginInnerProductLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom,
                                                const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(options().num_output() >= 1, "num_output is 0, but must be at least 1.");
  DOPPIO_REQUIRE(options().iteration() >= 0, "iteration is {}, but must not be negative.",
                 options().iteration());
  const Shape& input = bottom[0]->dims();
  this->DeclareWeights({{{options().num_output(), input.count(input.Axis(options().axis()))},
                         options().weight_filler()}});
  this->ClearState();
}

template <typename Dtype>
void MarginInnerProductLayer<Dtype>::Lower(Lowering& g) {
  const auto [x, labels] = LabeledFeatures(g, options().axis());
  const graph::Value lambda = this->Annealed(g, [this](int64_t passes) {
    const double time = 1 + double{options().gamma()} * (passes + 1);
    return std::max<double>(options().base() * std::pow(time, -options().power()),
                            options().lambda_min());
  });
  const graph::Value weights = L2NormalizedWeights(g, this->phase_, kLeastSquare);
  graph::Value scores = graph::Gemm(x, weights, graph::Value(), /*transpose_weights=*/true);
  if (options().type() != MarginInnerProductParameter::SINGLE) {
    const graph::Value own = graph::Gather(graph::StopGradient(weights), labels);
    const graph::Value change = MarginScores(x, own, options().type() + 1) - RowDots(x, own);
    scores = scores + graph::OneHot(labels, scores.shape(), {}) * (change / (lambda + 1));
  }
  const Shape input = g.bottom(0).shape();
  g.set_top(
      0, graph::Reshape(scores, input.Sub(0, input.Axis(options().axis())).Append(scores.size(1))));
}

DOPPIO_LAYER(MarginInnerProduct, kTuned, LayerKind::kFullyConnected,
             LayerKind::kSurrogateWeightGradient);
DOPPIO_KIND_IF(MarginInnerProduct, kSurrogateGradient,
               layer.margin_inner_product_param().type() != MarginInnerProductParameter::SINGLE);

}  // namespace caffe
