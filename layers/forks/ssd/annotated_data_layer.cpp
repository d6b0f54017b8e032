#include "layers/forks/ssd/annotated_data_layer.hpp"

#include <memory>

#include "data/annotated/annotated_source.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
AnnotatedDataLayer<Dtype>::AnnotatedDataLayer(const LayerParameter& param)
    : RecordLayer<Dtype>(param) {
  this->transform_param_.Clear();  // The source transforms, so that the boxes can follow.
}

template <typename Dtype>
void AnnotatedDataLayer<Dtype>::DataLayerSetUp(const Blobs<Dtype>& bottom,
                                               const Blobs<Dtype>& top) {
  this->ReadFrom(std::make_unique<AnnotatedSource>(this->layer_param_, ElementTypeOf<Dtype>(),
                                                   this->random().Fork()),
                 this->layer_param_.data_param().batch_size(), top);
}

DOPPIO_LAYER(AnnotatedData, kNoGradient | kOnHost, LayerKind::kSource, LayerKind::kImageSource,
             LayerKind::kBoxSource);
DOPPIO_READS_BLOCKS(AnnotatedData, "data_param", "transform_param");

}  // namespace caffe
