#include "layers/linear/parameter_layer.hpp"

#include "framework/registry.hpp"
#include "io/blob_proto.hpp"

namespace caffe {

template <typename Dtype>
void ParameterLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const BlobShape& shape = this->layer_param_.parameter_param().shape();
  this->DeclareWeights({{ShapeOf(shape), FillerParameter()}});
}

template <typename Dtype>
void ParameterLayer<Dtype>::Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->ReshapeLike(*this->blobs_[0]);
}

template <typename Dtype>
void ParameterLayer<Dtype>::Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  top[0]->set_data(this->weight(0));
}

template <typename Dtype>
void ParameterLayer<Dtype>::Backward_cpu(const Blobs<Dtype>& top,
                                         const vector<bool>& propagate_down,
                                         const Blobs<Dtype>& bottom) {
  if (this->param_propagate_down(0)) {
    this->AddWeightGradient(0, top[0]->diff_tensor());
  }
}

DOPPIO_LAYER(Parameter, 0);

}  // namespace caffe
