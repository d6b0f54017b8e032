#include "layers/forks/text/ctc_bottoms.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

CtcBottoms::CtcBottoms(const Lowering& g, int blank_index) {
  const Shape shape = g.bottom(0).shape();
  DOPPIO_REQUIRE(shape.rank() >= 3 && shape.count(3) == 1,
                 "its scores must be steps x items x classes, not {}.", shape);
  scores = graph::Reshape(g.bottom(0), shape.Sub(0, 3));
  blank = blank_index == -1 ? shape[2] - 1 : blank_index;
  DOPPIO_REQUIRE(blank >= 0 && blank < shape[2],
                 "blank_index is {}, but its scores of {} have {} classes.", blank_index, shape,
                 shape[2]);
  if (g.bottom_count() > 1) {
    const graph::Value rows = g.bottom(1);
    DOPPIO_REQUIRE(rows.rank() >= 1 && rows.size(0) == shape[1],
                   "its scores of {} are steps x items x classes, so it needs {} rows of labels, "
                   "but the labels are {}.",
                   shape, shape[1], rows.shape());
    labels = graph::Flatten(rows, 1);
  }
}

}  // namespace caffe
