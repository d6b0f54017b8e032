#include "layers/normalization/mvn_layer.hpp"

#include <algorithm>

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/vision/mvn.hpp"

namespace caffe {

template <typename Dtype>
void MVNLayer<Dtype>::Lower(Lowering& g) {
  Shape shape = g.bottom(0).shape();
  if (!in_place_ && shape.rank() < 4) {
    shape.Append(Shape::Filled(4 - shape.rank(), 1));
  }
  const int kept = std::min(options().across_channels() ? 1 : 2, shape.rank());
  const Shape groups = shape.Sub(0, kept).Append(Shape::Filled(shape.rank() - kept, 1));
  const graph::Value x = graph::Reshape(g.bottom(0), shape);
  g.set_top(0, options().normalize_variance()
                   ? graph::MeanVarianceNormalization(x, groups, options().eps())
                   : graph::SubtractMean(x, groups));
}

DOPPIO_LAYER(MVN, kInPlace, LayerKind::kPerItem);

}  // namespace caffe
