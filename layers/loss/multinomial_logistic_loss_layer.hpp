#pragma once

#include "layers/loss/loss_layer.hpp"

namespace caffe {

// The mean of -ln(the label's probability). For scores, SoftmaxWithLoss is more accurate than
// Softmax and then this.
template <typename Dtype>
class MultinomialLogisticLossLayer : public LossLayer<Dtype> {
 public:
  using LossLayer<Dtype>::LossLayer;

  const char* type() const override { return "MultinomialLogisticLoss"; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  Shape matrix_;  // (batch, classes).
};

}  // namespace caffe
