#pragma once

#include "layers/normalization/base_batch_norm_layer.hpp"

namespace caffe {
inline namespace doppio {

// The batch normalization of SegNet, ENet, PSPNet and ICNet. Weights, each (1, C, 1, 1): a scale
// and a bias, followed in PSPNet's version by the running averages of the mean and the variance.
template <typename Dtype>
class BNLayer : public BaseBatchNormLayer<Dtype> {
 public:
  using BaseBatchNormLayer<Dtype>::BaseBatchNormLayer;

  const char* type() const override { return "BN"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  graph::Moments RunningStatistics(const Lowering& g) const override;
  void Accumulate(Lowering& g, const graph::Moments& moments, int64_t samples) const override;

 private:
  bool stores_statistics() const { return this->blobs_.size() == 4; }
};

}  // namespace doppio
}  // namespace caffe
