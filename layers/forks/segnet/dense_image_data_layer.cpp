#include "layers/forks/segnet/dense_image_data_layer.hpp"

#include <memory>

#include "data/segmentation/dense_image_source.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void DenseImageDataLayer<Dtype>::DataLayerSetUp(const Blobs<Dtype>& bottom,
                                                const Blobs<Dtype>& top) {
  this->ReadFrom(std::make_unique<DenseImageSource>(this->layer_param_, this->random().Fork()),
                 this->layer_param_.dense_image_data_param().batch_size(), top);
}

DOPPIO_LAYER(DenseImageData, kNoGradient | kOnHost, LayerKind::kSource, LayerKind::kImageSource);
DOPPIO_READS_BLOCKS(DenseImageData, "transform_param");

}  // namespace caffe
