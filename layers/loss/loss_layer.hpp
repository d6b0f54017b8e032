#pragma once

#include "framework/layer.hpp"

namespace caffe {

class Lowering;

// The smallest probability that a loss takes the logarithm of.
const float kLOG_THRESHOLD = 1e-20;  // NOLINT(readability-identifier-naming): Caffe's name.

// Compares predictions, its first bottom, with targets, its second. Its top is a scalar, whose
// loss weight is 1 unless the definition gives another.
template <typename Dtype>
class LossLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  int ExactNumBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AutoTopBlobs() const override { return true; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index != 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

  // For layers written for SSD's fork: what to divide a summed loss by, which is at least 1. There
  // are `outer_num` samples with `inner_num` targets each. `valid_count` is the number of targets
  // that are not ignored, or -1 for all of them.
  Dtype GetNormalizer(LossParameter::NormalizationMode mode, int outer_num, int inner_num,
                      int valid_count) const;

 protected:
  // Throws unless the first two bottoms, of these shapes, have the same batch size.
  static void CheckBatchSizes(const Shape& first, const Shape& second);
  // Makes it an error to ask for the gradient of a bottom that AllowForceBackward excludes.
  void RefuseTargetGradients(Lowering& g) const;
};

}  // namespace caffe
