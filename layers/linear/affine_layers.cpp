#include "layers/linear/affine_layers.hpp"

#include "framework/filler.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"
#include "layers/linear/operand_axes.hpp"

namespace caffe {

template <typename Dtype>
void AffineLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Options o = options();
  const int given = static_cast<int>(bottom.size()) - 1;
  const Shape shape =
      given > 0 ? bottom[1]->dims() : LearnedOperandShape(bottom[0]->dims(), o.axis, o.num_axes);
  vector<WeightSpec> operands;
  if (o.scales) {
    operands.push_back({shape, o.scale_filler != nullptr ? *o.scale_filler : ConstantFill(1)});
  }
  if (o.shifts) {
    operands.push_back({shape, *o.bias_filler});
  }
  this->DeclareWeights({operands.begin() + given, operands.end()});
}

template <typename Dtype>
void AffineLayer<Dtype>::Lower(Lowering& g) {
  const Options o = options();
  const graph::Value x = g.bottom(0);
  const int given = g.bottom_count() - 1;
  const auto operand = [&](int i) { return i < given ? g.bottom(1) : g.weight(i - given); };
  const Shape aligned = AlignedOperandShape(x.shape(), operand(0).shape(), o.axis);
  const graph::Value scaled = o.scales ? x * graph::Reshape(operand(0), aligned) : x;
  g.set_top(0, o.shifts ? scaled + graph::Reshape(operand(o.scales ? 1 : 0), aligned) : scaled);
}

DOPPIO_INSTANTIATE(AffineLayer);

template <typename Dtype>
typename AffineLayer<Dtype>::Options ScaleLayer<Dtype>::options() const {
  const ScaleParameter& p = this->layer_param_.scale_param();
  return {
      p.axis(),        p.num_axes(), true, p.bias_term(), p.has_filler() ? &p.filler() : nullptr,
      &p.bias_filler()};
}
DOPPIO_LAYER(Scale, kInPlace);
DOPPIO_KIND_IF(Scale, kPerItem,
               layer.bottom_size() == 1 ? layer.scale_param().axis() > 0
                                        : layer.scale_param().axis() == 0);

template <typename Dtype>
typename AffineLayer<Dtype>::Options BiasLayer<Dtype>::options() const {
  const BiasParameter& p = this->layer_param_.bias_param();
  return {p.axis(), p.num_axes(), false, true, nullptr, &p.filler()};
}
DOPPIO_LAYER(Bias, kInPlace);
DOPPIO_KIND_IF(Bias, kPerItem,
               layer.bottom_size() == 1 ? layer.bias_param().axis() > 0
                                        : layer.bias_param().axis() == 0);

}  // namespace caffe
