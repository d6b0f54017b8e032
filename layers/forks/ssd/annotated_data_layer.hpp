#pragma once

#include "layers/data/record_layer.hpp"

namespace caffe {
inline namespace doppio {

// Reads images (N, C, H, W) and their objects from a database that convert_annoset made, with SSD's
// augmentations. The second top is (1, 1, count, 8), with a row for each object: image index,
// class, instance, xmin, ymin, xmax, ymax, difficult. A batch with no objects has one row of -1s.
template <typename Dtype>
class AnnotatedDataLayer : public RecordLayer<Dtype> {
 public:
  explicit AnnotatedDataLayer(const LayerParameter& param);
  ~AnnotatedDataLayer() override { this->StopInternalThread(); }

  const char* type() const override { return "AnnotatedData"; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

}  // namespace doppio
}  // namespace caffe
