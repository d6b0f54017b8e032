#pragma once

#include "layers/recurrent/cell_layer.hpp"

namespace caffe {

// A vanilla RNN: h = tanh(W_xh x + b_h + W_hh h), and the output is tanh(W_ho h + b_o). W_ho and
// b_o are its last two weights.
template <typename Dtype>
class RNNLayer : public CellLayer<Dtype> {
 public:
  using CellLayer<Dtype>::CellLayer;

  const char* type() const override { return "RNN"; }

 protected:
  int gate_count() const override { return 1; }
  int state_count() const override { return 1; }
  vector<WeightSpec> OwnWeights() const override;
  graph::Sequence LowerCell(Lowering& g, const graph::Recurrence& recurrence) const override;
};

}  // namespace caffe
