#include "layers/detection/detection_data_layer.hpp"

#include <memory>
#include <utility>

#include "data/annotated/instances_source.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
DetectionDataLayer<Dtype>::DetectionDataLayer(const LayerParameter& param)
    : RecordLayer<Dtype>(param) {
  this->transform_param_.Clear();  // The source transforms, so that the boxes can follow.
}

template <typename Dtype>
void DetectionDataLayer<Dtype>::DataLayerSetUp(const Blobs<Dtype>& bottom,
                                               const Blobs<Dtype>& top) {
  auto source = std::make_unique<InstancesSource>(this->layer_param_, ElementTypeOf<Dtype>(),
                                                  this->random().Fork());
  class_names_ = source->class_names();
  this->ReadFrom(std::move(source), this->layer_param_.detection_data_param().batch_size(), top);
}

DOPPIO_LAYER(DetectionData, kNoGradient | kOnHost, LayerKind::kSource, LayerKind::kImageSource,
             LayerKind::kBoxSource);
DOPPIO_READS_BLOCKS(DetectionData, "annotated_data_param", "transform_param");

}  // namespace caffe
