#include "layers/shape/argmax_layer.hpp"

#include <algorithm>
#include <climits>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/indexing/top_k.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void ArgMaxLayer<Dtype>::Lower(Lowering& g) {
  const ArgMaxParameter& param = this->layer_param_.argmax_param();
  const graph::Value x = g.bottom(0);
  const Shape input = x.shape();
  const int64_t top_k = param.top_k();
  Shape searched;  // As (outer, candidates, inner).
  Shape output;
  if (param.has_axis()) {
    const int axis = input.Axis(param.axis());
    searched = input.Around(axis);
    output = input.With(axis, top_k);
  } else {
    searched = {x.size(0), input.count(1), 1};
    output = {input[0], param.out_max_val() ? 2 : 1, top_k};
    output.Append(Shape::Filled(std::max(input.rank() - 3, 0), 1));
  }
  DOPPIO_REQUIRE(top_k >= 1 && top_k <= searched[1],
                 "top_k is {}, but must be from 1 to the {} elements that it searches in {}.",
                 top_k, searched[1], input);
  DOPPIO_REQUIRE(searched[1] <= INT_MAX, "an item of {} is too large to search.", input);
  const graph::Ranking best = graph::TopK(graph::Reshape(x, searched), 1, top_k);
  graph::Value y = graph::Cast(best.indices, g.real_type());
  if (param.out_max_val()) {
    y = param.has_axis() ? best.values : graph::Concat({y, best.values}, 1);
  }
  g.set_top(0, graph::Reshape(y, output));
}

DOPPIO_LAYER(ArgMax, kNoGradient, LayerKind::kGivesIndices);
DOPPIO_KIND_IF(ArgMax, kPerItem,
               !layer.argmax_param().has_axis() || layer.argmax_param().axis() > 0);

}  // namespace caffe
