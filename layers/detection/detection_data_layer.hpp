#pragma once

#include <string>
#include <vector>

#include "layers/data/record_layer.hpp"

namespace caffe {
inline namespace doppio {

// Reads image files and their objects, as a COCO file of instances lists them. Its tops and its
// augmentations are AnnotatedData's, and it takes that layer's `batch_sampler`. Classes count the
// categories from 0, in the order of their ids, with no background. A crowd is marked as difficult.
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
