#pragma once

#include "framework/fusion.hpp"

namespace caffe {

// A fully connected layer: (batch..., inputs...) -> (batch..., num_output).
// Weights: (num_output, inputs), or its transpose; then a bias.
template <typename Dtype>
class InnerProductLayer : public Layer<Dtype>, public TakesEpilogue<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "InnerProduct"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kInputs; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override {
    return 2.0 * rows_ * inputs_ * options().num_output();
  }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  bool AcceptsEpilogue() const override { return options().axis() == 1; }
  void ForwardFused(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                    const kernels::Epilogue& epilogue) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    ForwardFused(bottom, top, kernels::Epilogue());
  }
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  const InnerProductParameter& options() const { return this->layer_param_.inner_product_param(); }
  // (inputs, num_output), however the weights are stored.
  Tensor Matrix() const;

  int64_t rows_ = 0;
  int64_t inputs_ = 0;
};

}  // namespace caffe
