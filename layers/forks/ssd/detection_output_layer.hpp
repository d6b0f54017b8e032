#pragma once

#include "kernels/detection/detections.hpp"
#include "layers/detection/forward_only_layer.hpp"

namespace caffe {
inline namespace doppio {

// Decodes SSD's detections from box offsets, class probabilities and priors, and applies
// non-maximum suppression. The top is (1, 1, kept, 7), with rows of image index, class, score,
// xmin, ymin, xmax, ymax. Each image's rows are sorted by descending score. If nothing is found,
// there is one row for each image: its index, then -1s. To clip boxes that are in pixels, give the
// image as a fourth bottom.
template <typename Dtype>
class DetectionOutputLayer : public ForwardOnlyLayer<Dtype> {
 public:
  using ForwardOnlyLayer<Dtype>::ForwardOnlyLayer;

  const char* type() const override { return "DetectionOutput"; }
  int MinBottomBlobs() const override { return 3; }
  int MaxBottomBlobs() const override { return 4; }
  int ExactNumTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  kernels::DetectionRules rules_ = {};
};

}  // namespace doppio
}  // namespace caffe
