#pragma once

#include "layers/normalization/base_batch_norm_layer.hpp"

namespace caffe {

// Gives each channel mean 0 and variance 1, by the batch's statistics or by stored ones.
// Its three weights never learn. They are running sums of the means and of the unbiased variances,
// and the running weight that both are divided by, unless it is 0. With `scale_bias` it is
// NVCaffe's: the first two are running averages, the third is not divided by, and a learned factor
// and bias follow.
template <typename Dtype>
class BatchNormLayer : public BaseBatchNormLayer<Dtype> {
 public:
  using BaseBatchNormLayer<Dtype>::BaseBatchNormLayer;

  const char* type() const override { return "BatchNorm"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  graph::Moments StoredMoments(const Lowering& g) const override;
  void Accumulate(Lowering& g, const graph::Moments& moments, int64_t samples) const override;

 private:
  bool is_nvcaffe() const { return this->factor_index_ >= 0; }
};

}  // namespace caffe
