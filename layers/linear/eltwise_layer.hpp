#pragma once

#include "framework/fusion.hpp"

namespace caffe {

// The product, the weighted sum or the maximum of two or more bottoms. An axis of size 1 is
// repeated to match the others. With `broadcast`, the bottoms may also differ in their number of
// axes, as in NumPy.
template <typename Dtype>
class EltwiseLayer : public Layer<Dtype>, public ActsAsSum {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Eltwise"; }
  int MinBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override {
    return operation() == EltwiseParameter::PROD ? Reads::kInputs : Reads::kNothing;
  }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  bool IsPlainSum() const override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  EltwiseParameter::EltwiseOp operation() const {
    return this->layer_param_.eltwise_param().operation();
  }
  double coefficient(int bottom_index) const;
  // In the top's shape.
  Tensor Gradient(const Blobs<Dtype>& bottom, int index, Tensor dy) const;
};

}  // namespace caffe
