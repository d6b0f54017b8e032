#pragma once

#include "layers/recurrent/cell_layer.hpp"

namespace caffe {

// The plain recurrent net: h = tanh(W_xh x + b_h + W_hh h), and the output tanh(W_ho h + b_o).
// Its own weights are W_ho and b_o.
template <typename Dtype>
class RNNLayer : public CellLayer<Dtype> {
 public:
  using CellLayer<Dtype>::CellLayer;

  const char* type() const override { return "RNN"; }

 protected:
  using typename CellLayer<Dtype>::Trace;

  int gate_count() const override { return 1; }
  int state_count() const override { return 1; }
  vector<WeightSpec> OwnWeights() const override;
  Trace ForwardCell(const kernels::Recurrence& recurrence, const Tensor& inputs,
                    const vector<Tensor>& state) override;
  Tensor BackwardCell(const kernels::Recurrence& recurrence, const Tensor& dy) override;
};

}  // namespace caffe
