#pragma once

#include "kernels/pooling.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// The pooling kernels that a definition's `pool` stands for in one phase.
struct PoolingMethod {
  PoolingParameter::PoolMethod pool;
  Phase phase;

  // The choice is there if the gradient needs one; with MAX, only on request. Only STOCHASTIC in
  // the TRAIN phase draws from `random`.
  kernels::Maximum Pool(const Context& context, const kernels::PoolingGeometry& geometry,
                        const Tensor& x, bool with_choice, Random* random) const;
  // dy -> dx. Throws for STOCHASTIC in the TEST phase.
  Tensor Gradient(const Context& context, const kernels::PoolingGeometry& geometry,
                  const Tensor& dy, const Tensor& choice) const;
};

}  // namespace caffe
