#pragma once

#include "framework/layer.hpp"
#include "kernels/convolution.hpp"

namespace caffe {

// Lays out the patches that a convolution with its convolution_param would read:
// (batch..., C, size...) -> (batch..., C * kernel count, output size...).
template <typename Dtype>
class Im2colLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Im2col"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  kernels::ConvolutionGeometry geometry_;
  // The shapes of the bottom and the top, with one batch axis.
  Shape images_;
  Shape columns_;
};

}  // namespace caffe
