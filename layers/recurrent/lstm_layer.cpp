#include "layers/recurrent/lstm_layer.hpp"

#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
auto LSTMLayer<Dtype>::ForwardCell(const kernels::Recurrence& recurrence, const Tensor& inputs,
                                   const vector<Tensor>& state) -> Trace {
  const kernels::LstmCells cells =
      kernels::LstmSequence(this->context(), recurrence, inputs, state[0], state[1]);
  return {cells.h.Slice(0, state[0].size(0), inputs.size(0)), {cells.h, cells.c, cells.gates}};
}

template <typename Dtype>
Tensor LSTMLayer<Dtype>::BackwardCell(const kernels::Recurrence& recurrence, const Tensor& dy) {
  return kernels::LstmSequenceGradient(this->context(), recurrence,
                                       {this->saved(0), this->saved(1), this->saved(2)}, dy);
}

DOPPIO_LAYER(LSTM, kTuned);

}  // namespace caffe
