#pragma once

#include "layers/activation/elementwise_layer.hpp"

namespace caffe {

// The layers that apply one function to each element.
#define DOPPIO_FUNCTION_LAYER(Name)                     \
  template <typename Dtype>                             \
  class Name##Layer : public ElementwiseLayer<Dtype> {  \
   public:                                              \
    using ElementwiseLayer<Dtype>::ElementwiseLayer;    \
    const char* type() const override { return #Name; } \
    kernels::Elementwise function() const override;     \
  }
// The absolute value of each element.
DOPPIO_FUNCTION_LAYER(AbsVal);
// The softplus, ln(1 + exp(x)).
DOPPIO_FUNCTION_LAYER(BNLL);
// The rest are described above their options, in the schema.

DOPPIO_FUNCTION_LAYER(Clip);
DOPPIO_FUNCTION_LAYER(ELU);
DOPPIO_FUNCTION_LAYER(Exp);
DOPPIO_FUNCTION_LAYER(Log);
DOPPIO_FUNCTION_LAYER(Power);
DOPPIO_FUNCTION_LAYER(Sigmoid);
DOPPIO_FUNCTION_LAYER(Swish);
DOPPIO_FUNCTION_LAYER(TanH);
DOPPIO_FUNCTION_LAYER(Threshold);
inline namespace doppio {
DOPPIO_FUNCTION_LAYER(GELU);
DOPPIO_FUNCTION_LAYER(ReLU6);
// x times min(max(x + 3, 0), 6) / 6, as in MobileNet v3.
DOPPIO_FUNCTION_LAYER(HardSwish);
}  // namespace doppio
#undef DOPPIO_FUNCTION_LAYER

template <typename Dtype>
class ReLULayer : public ElementwiseLayer<Dtype> {
 public:
  using ElementwiseLayer<Dtype>::ElementwiseLayer;

  const char* type() const override { return "ReLU"; }
  // Without the bounds of Synopsys's fork, which Lower adds.
  kernels::Elementwise function() const override;
  void Lower(Lowering& g) override;
};

}  // namespace caffe
