#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// A view of its bottom with the axes in another order.
template <typename Dtype>
class PermuteLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Permute"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  // For each axis of the top, the bottom's.
  const Shape& order() const { return order_; }
  Reads backward_reads() const override { return Reads::kNothing; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  Shape order_;
};

}  // namespace doppio
}  // namespace caffe
