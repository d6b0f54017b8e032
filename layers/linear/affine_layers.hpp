#pragma once

#include "framework/fusion.hpp"

namespace caffe {

inline namespace doppio {

// x * scale + bias, where either may be missing. The first of them may be a second bottom; the
// others are weights. They cover some axes of x, from `axis` on, and repeat along the rest.
template <typename Dtype>
class AffineLayer : public Layer<Dtype>, public ActsAsAffine {
 public:
  using Layer<Dtype>::Layer;

  int MinBottomBlobs() const override { return 1; }
  int MaxBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override {
    return options().scales ? Reads::kInputs : Reads::kNothing;
  }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

  bool IsChannelAffine() const override;
  kernels::ChannelAffine channel_affine() const override;
  void AddAffineGradient(const kernels::ChannelAffine& gradient) override;

 protected:
  struct Options {
    int axis;
    int num_axes;
    bool scales;
    bool shifts;
    const FillerParameter* scale_filler;  // Null for ones.
    const FillerParameter* bias_filler;
  };
  virtual Options options() const = 0;

  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  // Operand 0 is the scale, or the bias where there is no scale; operand 1 the bias after a scale.
  Blob<Dtype>& Operand(const Blobs<Dtype>& bottom, int index) const;
  Tensor Aligned(const Blob<Dtype>& operand) const;
  // Calls `gradient` only if the operand takes one.
  void PassGradient(const Blobs<Dtype>& bottom, const vector<bool>& propagate_down, int index,
                    const std::function<Tensor()>& gradient);

  int given_ = 0;  // How many operands are bottoms.
  Shape aligned_;
};

}  // namespace doppio

template <typename Dtype>
class ScaleLayer : public AffineLayer<Dtype> {
 public:
  using AffineLayer<Dtype>::AffineLayer;
  const char* type() const override { return "Scale"; }

 protected:
  typename AffineLayer<Dtype>::Options options() const override;
};

template <typename Dtype>
class BiasLayer : public AffineLayer<Dtype> {
 public:
  using AffineLayer<Dtype>::AffineLayer;
  const char* type() const override { return "Bias"; }

 protected:
  typename AffineLayer<Dtype>::Options options() const override;
};

}  // namespace caffe
