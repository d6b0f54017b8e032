#pragma once

#include "kernels/sigmoid_loss.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {

// The cross-entropy of Sigmoid(scores) and a target probability for each score. A target outside
// 0 to 1 is an error, unless it is the ignored label.
template <typename Dtype>
class SigmoidCrossEntropyLossLayer : public LossLayer<Dtype> {
 public:
  using LossLayer<Dtype>::LossLayer;

  const char* type() const override { return "SigmoidCrossEntropyLoss"; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  kernels::Targets TargetsIn(const Blobs<Dtype>& bottom) const;
};

}  // namespace caffe
