#pragma once

#include "framework/fusion.hpp"
#include "layers/vision/base_convolution_layer.hpp"

namespace caffe {

// Slides learned filters over its bottom. Weights: (num_output, C / group, kernel...), then a bias.
template <typename Dtype>
class ConvolutionLayer : public BaseConvolutionLayer<Dtype>, public TakesEpilogue<Dtype> {
 public:
  using BaseConvolutionLayer<Dtype>::BaseConvolutionLayer;

  const char* type() const override { return "Convolution"; }
  bool AcceptsEpilogue() const override { return this->channel_axis_ == 1; }
  void ForwardFused(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top,
                    const kernels::Epilogue& epilogue) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override {
    ForwardFused(bottom, top, kernels::Epilogue());
  }
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;
  bool reverse_dimensions() override { return false; }
  void compute_output_shape() override;

 private:
  // In inference, prepared for the kernel.
  kernels::Filters ForwardFilters();

  uint64_t last_version_ = 0;  // Of the weights.
  int64_t passes_unchanged_ = 0;
};

}  // namespace caffe
