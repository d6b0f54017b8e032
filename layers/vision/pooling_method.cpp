#include "layers/vision/pooling_method.hpp"

namespace caffe {

graph::Pooled PoolingMethod::Pool(Lowering& g, const kernels::PoolingGeometry& geometry) const {
  const graph::Value x = g.bottom(0);
  if (pool == PoolingParameter::MAX) {
    return graph::MaxPool(x, geometry);
  }
  if (pool == PoolingParameter::AVE || pool == PoolingParameter::AVE_EXC_PAD) {
    return {graph::AveragePool(x, geometry)};
  }
  if (phase == TRAIN) {
    return graph::StochasticPool(x, g.RandomKey(draw), geometry);
  }
  g.RefuseGradient(0, "STOCHASTIC pooling has a gradient only in the TRAIN phase.");
  return {graph::ExpectedPool(x, geometry)};
}

}  // namespace caffe
