#pragma once

#include "layers/data/record_layer.hpp"

namespace caffe {

// Draws foreground and background windows from images, as R-CNN trains on: (N, C, crop, crop), and
// their classes (N).
template <typename Dtype>
class WindowDataLayer : public RecordLayer<Dtype> {
 public:
  using RecordLayer<Dtype>::RecordLayer;
  ~WindowDataLayer() override { this->StopInternalThread(); }

  const char* type() const override { return "WindowData"; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

}  // namespace caffe
