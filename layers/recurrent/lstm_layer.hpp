#pragma once

#include "layers/recurrent/cell_layer.hpp"
#include "layers/recurrent/lstm_unit_layer.hpp"  // Caffe's header declares both.

namespace caffe {

// Long short-term memory. Its state is h, which is also its output, and then c. The rows of its
// weights are those of the input, forget and output gates, then of the candidate.
template <typename Dtype>
class LSTMLayer : public CellLayer<Dtype> {
 public:
  using CellLayer<Dtype>::CellLayer;

  const char* type() const override { return "LSTM"; }

 protected:
  using typename CellLayer<Dtype>::Trace;

  int gate_count() const override { return 4; }
  int state_count() const override { return 2; }
  Trace ForwardCell(const kernels::Recurrence& recurrence, const Tensor& inputs,
                    const vector<Tensor>& state) override;
  Tensor BackwardCell(const kernels::Recurrence& recurrence, const Tensor& dy) override;
};

}  // namespace caffe
