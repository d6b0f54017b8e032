#include "layers/shape/flatten_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void FlattenLayer<Dtype>::Lower(Lowering& g) {
  const FlattenParameter& param = this->layer_param_.flatten_param();
  const Shape input = g.bottom(0).shape();
  const int first = input.Axis(param.axis());
  const int end = input.Axis(param.end_axis()) + 1;
  DOPPIO_REQUIRE(first <= end, "end_axis {} comes before axis {} in its bottom of {}.",
                 param.end_axis(), param.axis(), input);
  const Shape output = input.Sub(0, first).Append(input.count(first, end)).Append(input.Sub(end));
  g.set_top(0, graph::Reshape(g.exact_bottom(0), output));
}

DOPPIO_LAYER(Flatten, kView | kKeepsType, LayerKind::kReshape);
DOPPIO_KIND_IF(Flatten, kPerItem, layer.flatten_param().axis() > 0);

}  // namespace caffe
