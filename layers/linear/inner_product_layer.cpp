#include "layers/linear/inner_product_layer.hpp"

#include "base/check.hpp"
#include "framework/int8/simulation.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/shape.hpp"
#include "layers/linear/unit_weights.hpp"

namespace caffe {

template <typename Dtype>
void InnerProductLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const int64_t outputs = options().num_output();
  DOPPIO_REQUIRE(outputs >= 1, "num_output is 0, but must be at least 1.");
  DOPPIO_REQUIRE(!options().normalize() || !options().transpose(),
                 "normalize cannot be given with transpose.");
  const int64_t inputs = bottom[0]->dims().count(bottom[0]->CanonicalAxisIndex(options().axis()));
  const Shape shape = options().transpose() ? Shape{inputs, outputs} : Shape{outputs, inputs};
  vector<WeightSpec> weights = {{shape, options().weight_filler()}};
  if (options().bias_term()) {
    weights.push_back({{outputs}, options().bias_filler()});
  }
  this->DeclareWeights(weights);
}

template <typename Dtype>
void InnerProductLayer<Dtype>::Lower(Lowering& g) {
  const Shape input = g.bottom(0).shape();
  const int axis = input.Axis(options().axis());
  const int64_t inputs = g.weight(0).size(options().transpose() ? 0 : 1);
  DOPPIO_REQUIRE(input.count(axis) == inputs,
                 "its weights are for {} inputs, but its bottom of {} has {}.", inputs, input,
                 input.count(axis));
  const ProductOperands operands(this->layer_param_, g);
  const graph::Value weights = options().normalize()
                                   ? L2NormalizedWeights(g, this->phase_, /*eps=*/1e-6)
                                   : operands.weights();
  const graph::Value y = graph::Gemm(graph::Flatten(operands.Input(g.bottom(0)), axis), weights,
                                     operands.bias(), !options().transpose());
  g.set_top(0, graph::Reshape(y, input.Sub(0, axis).Append(y.size(1))));
}

DOPPIO_LAYER(InnerProduct, kTuned, LayerKind::kFullyConnected);
DOPPIO_KIND_IF(InnerProduct, kQuantizable, !layer.inner_product_param().normalize());
DOPPIO_KIND_IF(InnerProduct, kSurrogateWeightGradient, layer.inner_product_param().normalize());
DOPPIO_KIND_IF(InnerProduct, kPerItem, layer.inner_product_param().axis() > 0);

}  // namespace caffe
