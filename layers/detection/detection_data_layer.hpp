#pragma once

#include <string>
#include <vector>

#include "layers/data/record_layer.hpp"

namespace caffe {
inline namespace doppio {

// Reads image files and their objects from a COCO instances file. It has the same tops and
// augmentations as AnnotatedData, and takes that layer's `batch_sampler`. The categories are
// numbered from 0 in the order of their ids, with no background class. A crowd annotation is marked
// as difficult.
template <typename Dtype>
class DetectionDataLayer : public RecordLayer<Dtype> {
 public:
  explicit DetectionDataLayer(const LayerParameter& param);
  ~DetectionDataLayer() override { this->StopInternalThread(); }

  const char* type() const override { return "DetectionData"; }
  void DataLayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  std::vector<std::string> class_names() const override { return class_names_; }

 private:
  std::vector<std::string> class_names_;
};

}  // namespace doppio
}  // namespace caffe
