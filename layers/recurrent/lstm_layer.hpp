#pragma once

#include "layers/recurrent/cell_layer.hpp"
#include "layers/recurrent/lstm_unit_layer.hpp"  // Caffe's header declares both.

namespace caffe {

// Long short-term memory. Its state is the hidden state h, which is also its output, followed by
// the cell state c. The rows of its weights are in the order input gate, forget gate, output gate,
// candidate.
template <typename Dtype>
class LSTMLayer : public CellLayer<Dtype> {
 public:
  using CellLayer<Dtype>::CellLayer;

  const char* type() const override { return "LSTM"; }

 protected:
  int gate_count() const override { return 4; }
  int state_count() const override { return 2; }
  graph::Sequence LowerCell(Lowering& g, const graph::Recurrence& recurrence) const override;
};

}  // namespace caffe
