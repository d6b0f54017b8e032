#pragma once

#include "framework/layer.hpp"

namespace caffe {

// Gives each channel of each item, or each item as a whole, a mean of 0 and a variance of 1.
// Unless it runs in place, its top has at least four axes: N x C gives N x C x 1 x 1.
template <typename Dtype>
class MVNLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "MVN"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override {
    return options().normalize_variance() ? Reads::kOutputs : Reads::kNothing;
  }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  const MVNParameter& options() const { return this->layer_param_.mvn_param(); }
  // Of each group of elements that are normalised together.
  Tensor Mean(const Tensor& x) const;
  Tensor Centred(const Tensor& x) const;

  Shape groups_;  // The top's shape, with 1 for each axis within a group.
  int64_t group_size_ = 1;
};

}  // namespace caffe
