#include "layers/recurrent/rnn_layer.hpp"

#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/elementwise.hpp"

namespace caffe {

template <typename Dtype>
vector<WeightSpec> RNNLayer<Dtype>::OwnWeights() const {
  return {{{this->units(), this->units()}, this->options().weight_filler()},
          {{this->units()}, this->options().bias_filler()}};
}

template <typename Dtype>
auto RNNLayer<Dtype>::ForwardCell(const kernels::Recurrence& recurrence, const Tensor& inputs,
                                  const vector<Tensor>& state) -> Trace {
  const Context& context = this->context();
  const int own = this->first_own_weight();
  const Tensor history = kernels::RnnSequence(context, recurrence, inputs, state[0]);
  const Tensor h = history.Slice(0, state[0].size(0), inputs.size(0));
  const Tensor y =
      kernels::Map(context, kernels::Elementwise(kernels::Elementwise::kTanh),
                   kernels::Add(context, this->Project(h, own), this->weight(own + 1)));
  return {y, {history, h, y}};
}

template <typename Dtype>
Tensor RNNLayer<Dtype>::BackwardCell(const kernels::Recurrence& recurrence, const Tensor& dy) {
  const Context& context = this->context();
  const int own = this->first_own_weight();
  const Tensor dsum = kernels::MapGradient(
      context, kernels::Elementwise(kernels::Elementwise::kTanh), this->saved(2), dy);
  this->AddBiasGradient(own + 1, dsum);
  const Tensor dh = this->ProjectGradient(this->saved(1), own, dsum, true);
  return kernels::RnnSequenceGradient(context, recurrence, this->saved(0), dh);
}

DOPPIO_LAYER(RNN, kTuned);

}  // namespace caffe
