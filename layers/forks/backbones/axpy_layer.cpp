#include "layers/forks/backbones/axpy_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void AxpyLayer<Dtype>::Lower(Lowering& g) {
  const Shape a = g.bottom(0).shape();
  const Shape x = g.bottom(1).shape();
  DOPPIO_REQUIRE(g.bottom(2).shape() == x,
                 "its second and third bottoms must have one shape, not {} and {}.", x,
                 g.bottom(2).shape());
  Shape factor_shape = Shape::Filled(x.rank(), 1);
  for (int axis = 0; axis < a.rank(); ++axis) {
    DOPPIO_REQUIRE(axis < x.rank() && (a[axis] == 1 || a[axis] == x[axis]),
                   "its first bottom, the factor, is {}, which does not fit its second, of {}.", a,
                   x);
    factor_shape[axis] = a[axis];
  }
  g.set_top(0, g.bottom(1) * graph::Reshape(g.bottom(0), factor_shape) + g.bottom(2));
}

DOPPIO_LAYER(Axpy, kTuned, LayerKind::kPerItem);

}  // namespace caffe
