#pragma once

#include "framework/layer.hpp"
#include "kernels/resampling.hpp"

namespace caffe {
inline namespace doppio {

// Resizes images bilinearly, as DeepLab and PSPNet do. (N, C, H, W) -> (N, C, H', W').
template <typename Dtype>
class InterpLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Interp"; }
  int MinBottomBlobs() const override { return 1; }
  int MaxBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index == 0; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  const InterpParameter& options() const { return this->layer_param_.interp_param(); }
  kernels::Interpolation interpolation() const;
  // The part of the bottom that pad_beg and pad_end leave.
  Tensor Kept(const Tensor& whole) const;

  Shape kept_;
};

}  // namespace doppio
}  // namespace caffe
