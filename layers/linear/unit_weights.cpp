#include "layers/linear/unit_weights.hpp"

#include "framework/lowering.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

graph::Value L2NormalizedWeights(Lowering& g, Phase phase, double eps) {
  const graph::Value rows = g.weight(0);
  const graph::Value squares = graph::SumTo(rows * rows, {rows.size(0), 1});
  const graph::Value unit = rows * graph::Pow(squares + eps, -0.5);
  if (phase == TRAIN) {
    g.set_weight(0, unit);
  }
  return graph::WithGradientOf(unit, rows);
}

}  // namespace caffe
