#pragma once

#include "layers/data/record_layer.hpp"

namespace caffe {

// Samples foreground and background windows from images, for training R-CNN. The tops are the
// windows (N, C, crop, crop) and their classes (N).
template <typename Dtype>
class WindowDataLayer : public RecordLayer<Dtype> {
 public:
  using RecordLayer<Dtype>::RecordLayer;
  ~WindowDataLayer() override { this->StopInternalThread(); }

  const char* type() const override { return "WindowData"; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

}  // namespace caffe
