#include "layers/linear/matmul_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void MatMulLayer<Dtype>::Lower(Lowering& g) {
  // The product itself reports a factor with too few axes.
  const auto factor = [](graph::Value x, bool transpose) {
    return transpose && x.rank() >= 2 ? graph::Transpose(x) : x;
  };
  const graph::Value a = factor(g.bottom(0), options().transpose_a());
  const graph::Value b = factor(g.bottom(1), options().transpose_b());
  g.set_top(0, graph::MatMul(a, b));
}

DOPPIO_LAYER(MatMul, kTuned);

}  // namespace caffe
