#pragma once

#include "layers/data/record_layer.hpp"

namespace caffe {
inline namespace doppio {

// Reads images (N, C, H, W) and the labels of their pixels (N, 1, H, W) from a list of image files
// and masks. Both get the same resize, zoom, `crop_size` and `mirror`, and labels are never
// interpolated. The rest of `transform_param` applies only to the images.
template <typename Dtype>
class SegmentationDataLayer : public RecordLayer<Dtype> {
 public:
  explicit SegmentationDataLayer(const LayerParameter& param);
  ~SegmentationDataLayer() override { this->StopInternalThread(); }

  const char* type() const override { return "SegmentationData"; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

}  // namespace doppio
}  // namespace caffe
