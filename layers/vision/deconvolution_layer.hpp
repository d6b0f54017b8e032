#pragma once

#include "layers/vision/base_convolution_layer.hpp"

namespace caffe {

// The transpose of a convolution, which enlarges by its stride.
// Weights: (C, num_output / group, kernel...), then a bias.
template <typename Dtype>
class DeconvolutionLayer : public BaseConvolutionLayer<Dtype> {
 public:
  using BaseConvolutionLayer<Dtype>::BaseConvolutionLayer;

  const char* type() const override { return "Deconvolution"; }

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;
  bool reverse_dimensions() override { return true; }
  void compute_output_shape() override;
};

}  // namespace caffe
