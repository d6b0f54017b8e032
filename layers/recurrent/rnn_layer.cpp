#include "layers/recurrent/rnn_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/sequence/recurrence.hpp"

namespace caffe {

template <typename Dtype>
vector<WeightSpec> RNNLayer<Dtype>::OwnWeights() const {
  return {{{this->units(), this->units()}, this->options().weight_filler()},
          {{this->units()}, this->options().bias_filler()}};
}

template <typename Dtype>
graph::Sequence RNNLayer<Dtype>::LowerCell(Lowering& g, const graph::Recurrence& recurrence) const {
  const int own = this->first_own_weight();
  const graph::Sequence hidden = graph::RnnSequence(recurrence);
  const graph::Value sums =
      graph::Gemm(hidden.outputs, g.weight(own), g.weight(own + 1), /*transpose_weights=*/true);
  return {graph::Map(kernels::Elementwise(kernels::Elementwise::kTanh), sums), hidden.state};
}

DOPPIO_LAYER(RNN, kTuned, LayerKind::kRecurrent);
DOPPIO_READS_BLOCKS(RNN, "recurrent_param");

}  // namespace caffe
