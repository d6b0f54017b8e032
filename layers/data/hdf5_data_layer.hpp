#pragma once

#include "layers/data/record_layer.hpp"

namespace caffe {

// Reads rows from a list of HDF5 files. Each top reads the dataset that has the top's name.
template <typename Dtype>
class HDF5DataLayer : public RecordLayer<Dtype> {
 public:
  using RecordLayer<Dtype>::RecordLayer;
  ~HDF5DataLayer() override { this->StopInternalThread(); }

  const char* type() const override { return "HDF5Data"; }
  int MaxTopBlobs() const override { return -1; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

}  // namespace caffe
