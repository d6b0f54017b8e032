#include "layers/linear/parameter_layer.hpp"

#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {

template <typename Dtype>
void ParameterLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const BlobShape& shape = this->layer_param_.parameter_param().shape();
  this->DeclareWeights({{ShapeOf(shape), FillerParameter()}});
}

template <typename Dtype>
void ParameterLayer<Dtype>::Lower(Lowering& g) {
  g.set_top(0, g.weight(0));
}

DOPPIO_LAYER(Parameter, 0);

}  // namespace caffe
