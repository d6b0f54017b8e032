#include "layers/segmentation/segmentation_data_layer.hpp"

#include <memory>

#include "data/segmentation/segmentation_source.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
SegmentationDataLayer<Dtype>::SegmentationDataLayer(const LayerParameter& param)
    : RecordLayer<Dtype>(param) {
  // The source does these, so that the masks can follow.
  this->transform_param_.clear_crop_size();
  this->transform_param_.clear_mirror();
  this->transform_param_.clear_random_resized_crop();
}

template <typename Dtype>
void SegmentationDataLayer<Dtype>::DataLayerSetUp(const Blobs<Dtype>& bottom,
                                                  const Blobs<Dtype>& top) {
  this->ReadFrom(
      std::make_unique<SegmentationSource>(this->layer_param_, this->phase_, this->random().Fork()),
      this->layer_param_.segmentation_data_param().batch_size(), top);
}

DOPPIO_LAYER(SegmentationData, kNoGradient | kOnHost, LayerKind::kSource, LayerKind::kImageSource);
DOPPIO_READS_BLOCKS(SegmentationData, "transform_param");

}  // namespace caffe
