#pragma once

#include "layers/data/record_layer.hpp"

namespace caffe {
inline namespace doppio {

// SegNet's data layer: reads images (N, C, H, W) and the labels of their pixels (N, 1, H, W), from
// a list of image files and masks. The mean and the scale of `transform_param` apply only to the
// images.
template <typename Dtype>
class DenseImageDataLayer : public RecordLayer<Dtype> {
 public:
  using RecordLayer<Dtype>::RecordLayer;
  ~DenseImageDataLayer() override { this->StopInternalThread(); }

  const char* type() const override { return "DenseImageData"; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

}  // namespace doppio
}  // namespace caffe
