#include "layers/forks/synopsys/arithmetic_layers.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"

namespace caffe {

template <typename Dtype>
void AddLayer<Dtype>::Lower(Lowering& g) {
  g.set_top(0, g.bottom(0) + g.bottom(1));
}
DOPPIO_LAYER(Add, kTuned);

template <typename Dtype>
void SubLayer<Dtype>::Lower(Lowering& g) {
  g.set_top(0, g.bottom(0) - g.bottom(1));
}
DOPPIO_LAYER(Sub, kTuned);

template <typename Dtype>
void MulLayer<Dtype>::Lower(Lowering& g) {
  g.set_top(0, g.bottom(0) * g.bottom(1));
}
DOPPIO_LAYER(Mul, kTuned);

template <typename Dtype>
void DivLayer<Dtype>::Lower(Lowering& g) {
  g.set_top(0, g.bottom(0) / g.bottom(1));
}
DOPPIO_LAYER(Div, kTuned);

}  // namespace caffe
