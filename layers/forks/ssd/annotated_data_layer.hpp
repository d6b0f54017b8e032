#pragma once

#include "layers/data/record_layer.hpp"

namespace caffe {
inline namespace doppio {

// Reads images (N, C, H, W) and their objects from a database that convert_annoset made, with
// SSD's augmentations. The objects are (1, 1, count, 8): rows of image, class, instance, xmin,
// ymin, xmax, ymax, difficult; or one row of -1s if there are none.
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
