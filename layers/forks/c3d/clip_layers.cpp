#include "layers/forks/c3d/clip_layers.hpp"

#include "base/check.hpp"
#include "framework/registry.hpp"

namespace caffe {
namespace {

void RequireClips(const Shape& bottom, uint32_t kernel_depth, uint32_t kernel_size,
                  const char* block) {
  DOPPIO_REQUIRE(bottom.rank() == 5, "its bottom must be clips, N x C x frames x H x W, not {}.",
                 bottom);
  DOPPIO_REQUIRE(kernel_depth >= 1 && kernel_size >= 1,
                 "it needs {} with kernel_depth and kernel_size.", block);
}

void SetForEachAxis(uint32_t temporal, uint32_t spatial,
                    google::protobuf::RepeatedField<uint32_t>* sizes) {
  for (const uint32_t size : {temporal, spatial, spatial}) {
    sizes->Add(size);
  }
}

ConvolutionParameter AsConvolution(const Convolution3DParameter& param, const Shape& bottom) {
  RequireClips(bottom, param.kernel_depth(), param.kernel_size(), "convolution3d_param");
  ConvolutionParameter options;
  options.set_num_output(param.num_output());
  options.set_bias_term(param.bias_term());
  SetForEachAxis(param.kernel_depth(), param.kernel_size(), options.mutable_kernel_size());
  SetForEachAxis(param.temporal_stride(), param.stride(), options.mutable_stride());
  SetForEachAxis(param.temporal_pad(), param.pad(), options.mutable_pad());
  *options.mutable_weight_filler() = param.weight_filler();
  *options.mutable_bias_filler() = param.bias_filler();
  return options;
}

PoolingParameter AsPooling(const Pooling3DParameter& param, const Shape& bottom) {
  RequireClips(bottom, param.kernel_depth(), param.kernel_size(), "pooling3d_param");
  PoolingParameter options;
  options.set_pool(param.pool());
  SetForEachAxis(param.kernel_depth(), param.kernel_size(), options.mutable_kernel_sizes());
  SetForEachAxis(param.temporal_stride(), param.stride(), options.mutable_strides());
  SetForEachAxis(0, param.pad(), options.mutable_pads());
  return options;
}

// A layer that was set up before, as in a snapshot, has these already.
void SetCaffesOptions(const google::protobuf::Message& options, google::protobuf::Message* block) {
  DOPPIO_REQUIRE(
      block->ByteSizeLong() == 0 || block->SerializeAsString() == options.SerializeAsString(),
      "it has a block of Caffe's options beside C3D's, which alone are read. Remove that one.");
  block->CopyFrom(options);
}

}  // namespace

template <typename Dtype>
void Convolution3DLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  LayerParameter& layer = this->layer_param_;
  SetCaffesOptions(AsConvolution(layer.convolution3d_param(), bottom[0]->dims()),
                   layer.mutable_convolution_param());
  ConvolutionLayer<Dtype>::LayerSetUp(bottom, top);
}

template <typename Dtype>
void Deconvolution3DLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  LayerParameter& layer = this->layer_param_;
  SetCaffesOptions(AsConvolution(layer.convolution3d_param(), bottom[0]->dims()),
                   layer.mutable_convolution_param());
  DeconvolutionLayer<Dtype>::LayerSetUp(bottom, top);
}

template <typename Dtype>
void Pooling3DLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  LayerParameter& layer = this->layer_param_;
  SetCaffesOptions(AsPooling(layer.pooling3d_param(), bottom[0]->dims()),
                   layer.mutable_pooling_param());
  PoolingLayer<Dtype>::LayerSetUp(bottom, top);
}

DOPPIO_LAYER(Convolution3D, kTuned, LayerKind::kPerItem);
DOPPIO_READS_BLOCKS(Convolution3D, "convolution_param");
DOPPIO_LAYER(Deconvolution3D, kTuned, LayerKind::kPerItem);
DOPPIO_READS_BLOCKS(Deconvolution3D, "convolution3d_param", "convolution_param");
DOPPIO_LAYER(Pooling3D, kTuned, LayerKind::kReduction, LayerKind::kPerItem);
DOPPIO_READS_BLOCKS(Pooling3D, "pooling_param");
DOPPIO_KIND_IF(Pooling3D, kSelection, layer.pooling3d_param().pool() == PoolingParameter::MAX);

}  // namespace caffe
