#include "layers/shape/concat_layer.hpp"

#include <algorithm>
#include <climits>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void ConcatLayer<Dtype>::Lower(Lowering& g) {
  const ConcatParameter& param = this->layer_param_.concat_param();
  DOPPIO_REQUIRE(!param.has_axis() || !param.has_concat_dim(),
                 "it has both axis and concat_dim. Use axis.");
  graph::Values parts;
  bool one_type = true;
  for (int i = 0; i < g.bottom_count(); ++i) {
    parts.push_back(g.exact_bottom(i));
    one_type = one_type && parts[i].element() == parts[0].element();
  }
  const int axis =
      param.has_concat_dim() ? std::min<int64_t>(param.concat_dim(), INT_MAX) : param.axis();
  g.set_top(0, graph::Concat(one_type ? parts : g.bottoms(), axis));
}

DOPPIO_LAYER(Concat, kKeepsType, LayerKind::kConcatenation);
DOPPIO_KIND_IF(Concat, kPerItem,
               layer.concat_param().axis() > 0 && layer.concat_param().concat_dim() > 0);

}  // namespace caffe
