#pragma once

#include <memory>

#include "framework/batch_share.hpp"
#include "kernels/detection/matching.hpp"
#include "layers/detection/forward_only_layer.hpp"

namespace caffe {
inline namespace doppio {

// Holds DetectionOutput's detections against a data layer's objects; a test turns its top into the
// mean average precision. That top is (1, 1, rows, 5). First, for each class: -1, class, number of
// objects, -1, -1. Then, for each detection: image, class, score, hit, false alarm. With `coco`, a
// class's fourth number counts the thresholds, and hit and false alarm have a bit for each.
template <typename Dtype>
class DetectionEvaluateLayer : public ForwardOnlyLayer<Dtype>, public SkipsBatches {
 public:
  using ForwardOnlyLayer<Dtype>::ForwardOnlyLayer;

  const char* type() const override { return "DetectionEvaluate"; }
  int ExactNumBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;
  void ClearState() override { images_seen_ = 0; }
  void SaveState(StatePart* state) const override { state->add_integer(images_seen_); }
  void RestoreState(const StatePart& state) override;
  void SkipBatches(int64_t count) override {
    images_seen_ += count * this->layer_param_.detection_evaluate_param().batch_size();
  }

 private:
  std::shared_ptr<const kernels::EvaluationRules> rules_;
  int64_t images_seen_ = 0;
};

}  // namespace doppio
}  // namespace caffe
