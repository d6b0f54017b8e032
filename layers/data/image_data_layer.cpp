#include "layers/data/image_data_layer.hpp"

#include <utility>

#include "base/check.hpp"
#include "data/image_list_source.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void ImageDataLayer<Dtype>::DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const ImageDataParameter& param = this->layer_param_.image_data_param();
  auto source = std::make_unique<ImageListSource>(param, this->phase_, this->definition_file(),
                                                  this->random().Fork());
  class_names_ = source->class_names();
  list_ = source.get();
  this->ReadFrom(std::move(source), param.batch_size(), top);
}

template <typename Dtype>
void ImageDataLayer<Dtype>::RequireLabels() const {
  DOPPIO_REQUIRE(list_ == nullptr || list_->has_labels(),
                 "it reads the labels of {}, which has none. Put a number after each path.",
                 this->layer_param_.image_data_param().source());
}

template <typename Dtype>
bool ImageDataLayer<Dtype>::IsSortedByClass() const {
  return this->output_labels_ && list_ != nullptr && list_->IsSortedByClass();
}

template <typename Dtype>
string ImageDataLayer<Dtype>::FindLabel(const std::function<bool(double)>& is_wrong,
                                        double* label) const {
  const auto found = list_ != nullptr ? list_->FindLabel(is_wrong) : std::nullopt;
  *label = found ? found->first : 0;
  return found ? found->second : "";
}

DOPPIO_LAYER(ImageData, kNoGradient | kOnHost, LayerKind::kSource, LayerKind::kImageSource,
             LayerKind::kImageListSource);
DOPPIO_READS_BLOCKS(ImageData, "transform_param");

}  // namespace caffe
