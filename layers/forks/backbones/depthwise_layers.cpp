#include "layers/forks/backbones/depthwise_layers.hpp"

#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void ConvolutionDepthwiseLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom,
                                                  const Blobs<Dtype>& top) {
  ConvolutionParameter& param = *this->layer_param_.mutable_convolution_param();
  const int channels = bottom[0]->shape(param.axis());
  if (!param.has_group()) {
    param.set_group(channels);
  }
  if (!param.has_num_output()) {
    param.set_num_output(channels);
  }
  ConvolutionLayer<Dtype>::LayerSetUp(bottom, top);
}

DOPPIO_LAYER(ConvolutionDepthwise, kTuned);
DOPPIO_KIND_IF(ConvolutionDepthwise, kPerItem, layer.convolution_param().axis() > 0);
DOPPIO_READS_BLOCKS(ConvolutionDepthwise, "convolution_param");
DOPPIO_LAYER(DepthwiseConvolution, kTuned);
DOPPIO_KIND_IF(DepthwiseConvolution, kPerItem, layer.convolution_param().axis() > 0);
DOPPIO_READS_BLOCKS(DepthwiseConvolution, "convolution_param");

}  // namespace caffe
