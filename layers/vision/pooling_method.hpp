#pragma once

#include <functional>

#include "framework/lowering.hpp"
#include "graph/ops/vision/pooling.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The operation that a definition's `pool` stands for in one phase.
struct PoolingMethod {
  PoolingParameter::PoolMethod pool;
  Phase phase;
  // Called at each forward pass, by STOCHASTIC in the TRAIN phase only.
  std::function<Random()> draw;

  // Pools the layer's first bottom. STOCHASTIC in the TEST phase has no gradient, and asking for
  // one is an error.
  graph::Pooled Pool(Lowering& g, const kernels::PoolingGeometry& geometry) const;
};

}  // namespace caffe
