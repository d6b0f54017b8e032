#pragma once

#include "framework/layer.hpp"

namespace caffe {

// Sums or averages over all the axes from `axis` on, which its top does not have.
template <typename Dtype>
class ReductionLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Reduction"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return linear() ? Reads::kNothing : Reads::kInputs; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  const ReductionParameter& options() const { return this->layer_param_.reduction_param(); }
  bool linear() const {
    return options().operation() == ReductionParameter::SUM ||
           options().operation() == ReductionParameter::MEAN;
  }

  Shape reduced_;  // The bottom's shape, with 1 for each axis that is reduced.
  double factor_ = 1;
};

}  // namespace caffe
