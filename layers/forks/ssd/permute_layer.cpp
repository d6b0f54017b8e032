#include "layers/forks/ssd/permute_layer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void PermuteLayer<Dtype>::Lower(Lowering& g) {
  const auto& given = this->layer_param_.permute_param().order();
  const Shape input = g.bottom(0).shape();
  Shape order;
  const auto is_placed = [&](int64_t axis) {
    return std::count(order.begin(), order.end(), axis) > 0;
  };
  for (const int64_t axis : given) {
    DOPPIO_REQUIRE(axis < input.rank() && !is_placed(axis),
                   "order is ({}), but must name different axes of its bottom of {}.",
                   fmt::join(given, ", "), input);
    order.Append(axis);
  }
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!is_placed(axis)) {
      order.Append(axis);
    }
  }
  g.set_top(0, graph::Transpose(g.exact_bottom(0), order));
}

DOPPIO_LAYER(Permute, kKeepsType, LayerKind::kSelection);
DOPPIO_KIND_IF(Permute, kPerItem,
               layer.permute_param().order().empty() || layer.permute_param().order(0) == 0);

}  // namespace caffe
