#include "layers/recurrent/lstm_unit_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/sequence/lstm_step.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void LSTMUnitLayer<Dtype>::Lower(Lowering& g) {
  const Shape c = g.bottom(0).shape();
  DOPPIO_REQUIRE(c.rank() == 3 && c[0] == 1 && g.bottom(1).shape() == c.With(2, 4 * c[2]) &&
                     g.bottom(2).shape() == c.Sub(0, 2),
                 "its bottoms must be 1 x N x H, 1 x N x 4H and 1 x N, not {}, {} and {}.", c,
                 g.bottom(1).shape(), g.bottom(2).shape());
  const graph::LstmState next =
      graph::LstmStep(graph::Flatten(g.bottom(1), 2), graph::Flatten(g.bottom(0), 2), g.bottom(2));
  g.set_top(0, graph::Reshape(next.c, c));
  g.set_top(1, graph::Reshape(next.h, c));
}

DOPPIO_LAYER(LSTMUnit, kTuned);

}  // namespace caffe
