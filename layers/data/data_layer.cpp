#include "layers/data/data_layer.hpp"

#include "base/check.hpp"
#include "data/database_source.hpp"
#include "data/transformation.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void DataLayer<Dtype>::DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const DataParameter& param = this->layer_param_.data_param();
  const ColorMode mode = this->data_transformer_->transformation()->color_mode();
  this->ReadFrom(
      std::make_unique<DatabaseSource>(param, this->definition_file(), mode, this->random().Fork()),
      param.batch_size(), top);
}

template <typename Dtype>
void DataLayer<Dtype>::RequireLabels() const {
  const DataParameter& param = this->layer_param_.data_param();
  DatabaseSource source(param, this->definition_file(), ColorMode::kUnchanged, Random(0));
  DOPPIO_REQUIRE(source.HasAnyLabel(),
                 "it reads the labels of {}, which has none. Set each record's label.",
                 param.source());
}

DOPPIO_LAYER(Data, kNoGradient | kOnHost, LayerKind::kSource, LayerKind::kImageSource,
             LayerKind::kDatumSource);
DOPPIO_READS_BLOCKS(Data, "transform_param");

}  // namespace caffe
