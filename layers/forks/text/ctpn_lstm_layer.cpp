#include "layers/forks/text/ctpn_lstm_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/sequence/recurrence.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

int64_t InputsPerStep(const Shape& x) {
  DOPPIO_REQUIRE(x.rank() >= 3, "its bottom must be steps x streams x inputs, not {}.", x);
  return x.count(2);
}

}  // namespace

template <typename Dtype>
void LstmLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const int64_t units = options().num_output();
  DOPPIO_REQUIRE(units >= 1, "num_output is 0, but must be at least 1.");
  this->DeclareWeights({{{4 * units, InputsPerStep(bottom[0]->dims())}, options().weight_filler()},
                        {{4 * units, units}, options().weight_filler()},
                        {{4 * units}, options().bias_filler()}});
}

template <typename Dtype>
double LstmLayer<Dtype>::Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const {
  return 8.0 * options().num_output() * (bottom[0]->dims().count() + top[0]->dims().count());
}

template <typename Dtype>
void LstmLayer<Dtype>::Lower(Lowering& g) {
  const graph::Value x = g.bottom(0);
  DOPPIO_REQUIRE(InputsPerStep(x.shape()) == g.weight(0).size(1),
                 "its weights are for {} inputs, but its bottom of {} has {}.", g.weight(0).size(1),
                 x.shape(), InputsPerStep(x.shape()));
  const int64_t units = options().num_output();
  const graph::Value inputs =
      graph::Gemm(graph::Flatten(x, 2), g.weight(0), g.weight(2), /*transpose_weights=*/true);
  const graph::Value cont = graph::Full(x, x.shape().Sub(0, 2), 1);
  const graph::Value zeros = graph::Full(x, {x.size(1), units}, 0);
  const graph::Sequence sequence = graph::LstmSequence(
      {inputs, g.weight(1), cont, {zeros, zeros}, options().clipping_threshold()});
  g.set_top(0, graph::Reshape(sequence.outputs, {x.size(0), x.size(1), units}));
}

DOPPIO_LAYER(Lstm, kTuned);
DOPPIO_READS_BLOCKS(Lstm, "lstm_param");  // Which Caffe's LSTM does not.
DOPPIO_KIND_IF(Lstm, kSurrogateGradient, layer.lstm_param().clipping_threshold() > 0);

}  // namespace caffe
