#include "layers/vision/pooling_method.hpp"

#include "base/check.hpp"

namespace caffe {

kernels::Maximum PoolingMethod::Pool(const Context& context,
                                     const kernels::PoolingGeometry& geometry, const Tensor& x,
                                     bool with_choice, Random* random) const {
  if (pool == PoolingParameter::MAX) {
    return kernels::MaxPool(context, geometry, x, with_choice);
  }
  if (pool == PoolingParameter::AVE) {
    return {kernels::AveragePool(context, geometry, x), Tensor()};
  }
  if (phase == TRAIN) {
    return kernels::StochasticPool(context, geometry, x, random->Fork());
  }
  return {kernels::ExpectedPool(context, geometry, x), Tensor()};
}

Tensor PoolingMethod::Gradient(const Context& context, const kernels::PoolingGeometry& geometry,
                               const Tensor& dy, const Tensor& choice) const {
  DOPPIO_REQUIRE(pool != PoolingParameter::STOCHASTIC || phase == TRAIN,
                 "STOCHASTIC pooling has a gradient only in the TRAIN phase.");
  return pool == PoolingParameter::AVE ? kernels::AveragePoolGradient(context, geometry, dy)
                                       : kernels::Unpool(context, geometry, dy, choice);
}

}  // namespace caffe
