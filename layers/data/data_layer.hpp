#pragma once

#include "layers/data/record_layer.hpp"

namespace caffe {

// Reads images (N, C, H, W) and labels (N) from an LMDB or a LevelDB.
template <typename Dtype>
class DataLayer : public RecordLayer<Dtype> {
 public:
  using RecordLayer<Dtype>::RecordLayer;
  ~DataLayer() override { this->StopInternalThread(); }

  const char* type() const override { return "Data"; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void RequireLabels() const override;
};

}  // namespace caffe
