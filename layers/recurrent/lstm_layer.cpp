#include "layers/recurrent/lstm_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/sequence/recurrence.hpp"

namespace caffe {

template <typename Dtype>
graph::Sequence LSTMLayer<Dtype>::LowerCell(Lowering& g,
                                            const graph::Recurrence& recurrence) const {
  return graph::LstmSequence(recurrence);
}

DOPPIO_LAYER(LSTM, kTuned, LayerKind::kRecurrent);
DOPPIO_READS_BLOCKS(LSTM, "recurrent_param");

}  // namespace caffe
