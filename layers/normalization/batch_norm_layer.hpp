#pragma once

#include "layers/normalization/base_batch_norm_layer.hpp"

namespace caffe {

// Normalizes each channel to mean 0 and variance 1, using the batch's statistics or the stored
// ones. Its three blobs are not trained by the solver. They are running sums of the means and of
// the unbiased variances, and a normalization factor that both are divided by, unless it is 0. With
// `scale_bias` it uses NVCaffe's layout: the first two blobs are running averages, which are not
// divided by the third, and a learned scale and bias follow.
template <typename Dtype>
class BatchNormLayer : public BaseBatchNormLayer<Dtype> {
 public:
  using BaseBatchNormLayer<Dtype>::BaseBatchNormLayer;

  const char* type() const override { return "BatchNorm"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  graph::Moments RunningStatistics(const Lowering& g) const override;
  void Accumulate(Lowering& g, const graph::Moments& moments, int64_t samples) const override;

 private:
  bool is_nvcaffe() const { return this->factor_index_ >= 0; }
};

}  // namespace caffe
