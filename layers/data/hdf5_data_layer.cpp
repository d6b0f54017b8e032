#include "layers/data/hdf5_data_layer.hpp"

#include "base/check.hpp"
#include "data/hdf5_source.hpp"
#include "framework/registry.hpp"

namespace caffe {

template <typename Dtype>
void HDF5DataLayer<Dtype>::DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const HDF5DataParameter& param = this->layer_param_.hdf5_data_param();
  const vector<string> datasets(this->layer_param_.top().begin(), this->layer_param_.top().end());
  DOPPIO_REQUIRE(!datasets.empty() && datasets.size() <= top.size(),
                 "it has {} names for its {} tops. Name each after its dataset.", datasets.size(),
                 top.size());
  // Outside a net there may be more tops than names. Those are left alone, as in Caffe.
  const Blobs<Dtype> named(top.begin(), top.begin() + datasets.size());
  this->ReadFrom(std::make_unique<Hdf5Source>(param, this->definition_file(), datasets,
                                              ElementTypeOf<Dtype>(), this->random().Fork()),
                 param.batch_size(), named);
}

DOPPIO_LAYER(HDF5Data, kNoGradient | kOnHost, LayerKind::kSource);
DOPPIO_READS_BLOCKS(HDF5Data, "transform_param");

}  // namespace caffe
