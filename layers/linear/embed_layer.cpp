#include "layers/linear/embed_layer.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/indexing.hpp"

namespace caffe {

template <typename Dtype>
void EmbedLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  DOPPIO_REQUIRE(options().input_dim() >= 1 && options().num_output() >= 1,
                 "input_dim is {} and num_output is {}, but both must be at least 1.",
                 options().input_dim(), options().num_output());
  vector<WeightSpec> weights = {
      {{options().input_dim(), options().num_output()}, options().weight_filler()}};
  if (options().bias_term()) {
    weights.push_back({{options().num_output()}, options().bias_filler()});
  }
  this->DeclareWeights(weights);
}

template <typename Dtype>
void EmbedLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->Resize(Shape(bottom[0]->dims()).Append(options().num_output()));
}

template <typename Dtype>
void EmbedLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const Context& context = this->context();
  const Tensor vectors = kernels::Gather(context, this->weight(0), bottom[0]->tensor());
  top[0]->set_data(options().bias_term() ? kernels::Add(context, vectors, this->weight(1))
                                         : vectors);
}

template <typename Dtype>
void EmbedLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                                     const Blobs<Dtype>& bottom) {
  const Context& context = this->context();
  const Tensor indices = bottom[0]->tensor();
  const Tensor dy =
      context.Reshaped(top[0]->diff_tensor(), {indices.count(), options().num_output()});
  if (this->param_propagate_down(0)) {
    this->AddWeightGradient(0, kernels::ScatterAdd(context, dy, indices, options().input_dim()));
  }
  if (options().bias_term() && this->param_propagate_down(1)) {
    this->AddWeightGradient(1, kernels::SumTo(context, dy, {dy.size(1)}));
  }
  if (propagate_down[0]) {
    bottom[0]->diff()->Clear();
  }
}

DOPPIO_LAYER(Embed, 0);

}  // namespace caffe
