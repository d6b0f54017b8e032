#include "layers/forks/text/transpose_layer.hpp"

#include <algorithm>
#include <numeric>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void TransposeLayer<Dtype>::Lower(Lowering& g) {
  const auto& order = this->layer_param_.transpose_param().dim();
  const graph::Value x = g.exact_bottom(0);
  vector<int> axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  DOPPIO_REQUIRE(std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end()),
                 "dim is ({}), but must name each axis of its bottom of {} once.",
                 fmt::join(order, ", "), x.shape());
  g.set_top(0, graph::Transpose(x, Shape(order.begin(), order.end())));
}

DOPPIO_LAYER(Transpose, kKeepsType, LayerKind::kSelection);
DOPPIO_KIND_IF(Transpose, kPerItem,
               layer.transpose_param().dim().empty() || layer.transpose_param().dim(0) == 0);

}  // namespace caffe
