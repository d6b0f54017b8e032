#pragma once

#include <memory>

#include "framework/batch_share.hpp"
#include "kernels/detection/matching.hpp"
#include "layers/detection/forward_only_layer.hpp"

namespace caffe {
inline namespace doppio {

// Compares DetectionOutput's detections with a data layer's ground-truth objects. A test computes
// the mean average precision from its top, which is (1, 1, rows, 5). The top starts with a row for
// each class: -1, class, number of objects, -1, -1. Then comes a row for each detection: image
// index, class, score, true positive, false positive. With `coco`, the fourth number of a class's
// row is the number of IoU thresholds, and the true and false positive fields are bit masks with
// one bit for each threshold.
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
