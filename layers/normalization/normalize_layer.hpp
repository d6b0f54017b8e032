#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// SSD's L2 normalization: divides each pixel, or each item, by its length, then multiplies by a
// learned factor. Weights: one factor, or one for each channel.
template <typename Dtype>
class NormalizeLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Normalize"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kInputs; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  const NormalizeParameter& options() const { return this->layer_param_.norm_param(); }
  // The sums of a * b over what one norm covers, in a shape that broadcasts against them.
  Tensor Dots(const Tensor& a, const Tensor& b) const;
  // The weights, likewise.
  Tensor Factors(const Shape& x) const;
};

}  // namespace doppio
}  // namespace caffe
