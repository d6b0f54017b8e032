#pragma once

#include "kernels/detection/detections.hpp"
#include "layers/detection/forward_only_layer.hpp"

namespace caffe {
inline namespace doppio {

// SSD's detections, from offsets, probabilities and priors, after non-maximum suppression. The top
// is (1, 1, kept, 7), with rows of image, class, score, xmin, ymin, xmax, ymax; each image's best
// first. If nothing is found, there is a row for each image: its index, then -1s. To clip boxes
// that are in pixels, it takes the image as a fourth bottom.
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
