#include "layers/linear/eltwise_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

Shape CommonShape(const graph::Values& xs, bool ranks_may_differ) {
  Shape common = xs[0].shape();
  for (size_t i = 1; i < xs.size(); ++i) {
    DOPPIO_REQUIRE(
        xs[i].rank() == xs[0].rank() || ranks_may_differ,
        "its bottoms of {} and {} differ in their number of axes. Reshape one to match the other, "
        "or set `broadcast: true` in eltwise_param to line up their last axes, as NumPy does.",
        xs[0].shape(), xs[i].shape());
    if (xs[i].shape() != common) {
      common = At(fmt::format("bottom number {}", i + 1),
                  [&] { return BroadcastShapes(common, xs[i].shape()); });
    }
  }
  return common;
}

}  // namespace

template <typename Dtype>
void EltwiseLayer<Dtype>::Lower(Lowering& g) {
  const EltwiseParameter& param = this->layer_param_.eltwise_param();
  DOPPIO_REQUIRE(param.coeff().empty() || param.coeff_size() == g.bottom_count(),
                 "it has {} coeff for {} bottoms. Give one for each, or none.", param.coeff_size(),
                 g.bottom_count());
  DOPPIO_REQUIRE(param.coeff().empty() || param.operation() != EltwiseParameter::PROD,
                 "coeff is for SUM, not for PROD.");
  graph::Values xs = g.bottoms();
  const Shape shape = CommonShape(xs, param.broadcast());
  if (param.operation() == EltwiseParameter::MAX) {
    for (graph::Value& x : xs) {
      x = graph::Expand(x, shape);
    }
    g.set_top(0, graph::Max(xs));
    return;
  }
  // Whatever stable_prod_grad says: dividing the product instead would only add NaNs at zeros.
  if (param.operation() == EltwiseParameter::PROD) {
    g.set_top(0, graph::Product(xs));
    return;
  }
  const auto term = [&](int i) { return param.coeff().empty() ? xs[i] : param.coeff(i) * xs[i]; };
  graph::Value y = term(0);
  for (int i = 1; i < g.bottom_count(); ++i) {
    y = y + term(i);
  }
  g.set_top(0, y);
}

DOPPIO_LAYER(Eltwise, kInPlace, LayerKind::kElementwiseMerge);
DOPPIO_KIND_IF(Eltwise, kPerItem, !layer.eltwise_param().broadcast());

}  // namespace caffe
