#pragma once

#include "layers/loss/loss_layer.hpp"

namespace caffe {

// The loss of one-against-all SVMs: by how much the label's score falls short of 1, and each other
// score lies above -1. The L2 norm squares these violations.
template <typename Dtype>
class HingeLossLayer : public LossLayer<Dtype> {
 public:
  using LossLayer<Dtype>::LossLayer;

  const char* type() const override { return "HingeLoss"; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  bool squared() const {
    return this->layer_param_.hinge_loss_param().norm() == HingeLossParameter::L2;
  }

  Shape matrix_;  // (batch, classes).
};

}  // namespace caffe
