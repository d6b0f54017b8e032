#include "layers/forks/face/label_specific_add_layer.hpp"

#include <algorithm>
#include <cmath>

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/losses/classification.hpp"
#include "graph/ops/shape.hpp"
#include "layers/loss/labels.hpp"

namespace caffe {

template <typename Dtype>
void LabelSpecificAddLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  this->ClearState();
}

template <typename Dtype>
void LabelSpecificAddLayer<Dtype>::Lower(Lowering& g) {
  const Shape input = g.bottom(0).shape();
  const graph::Value x = graph::Reshape(g.bottom(0), ScoreMatrixShape(input, g.bottom(1).shape()));
  const graph::Value bias = this->Annealed(g, [this](int64_t passes) { return BiasAfter(passes); });
  if (this->phase_ == TEST) {
    g.set_top(0, g.bottom(0));
    return;
  }
  const graph::Value stays_positive =
      graph::Map(kernels::Elementwise(kernels::Elementwise::kStep), graph::StopGradient(x) + bias);
  const graph::Value added = graph::OneHot(g.bottom(1), x.shape(), {}) * stays_positive * bias;
  g.set_top(0, graph::Reshape(x + added, input));
}

template <typename Dtype>
double LabelSpecificAddLayer<Dtype>::BiasAfter(int64_t passes) const {
  if (this->phase_ == TEST) {
    return 0;
  }
  if (!options().has_bias_base()) {
    return options().bias();
  }
  const double time = 1 + double{options().bias_gamma()} * passes;
  const double bias = options().bias_base() + std::pow(time, options().bias_power()) - 1;
  return std::min<double>(std::max<double>(bias, options().bias_min()), options().bias_max());
}

DOPPIO_LAYER(LabelSpecificAdd, kInPlace);

}  // namespace caffe
