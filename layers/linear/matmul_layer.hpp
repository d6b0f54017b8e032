#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// The matrix product of two bottoms: (..., M, K) and (..., K, N) -> (..., M, N). The leading axes
// broadcast, as in NumPy.
template <typename Dtype>
class MatMulLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "MatMul"; }
  int ExactNumBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kInputs; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override {
    return 2.0 * top[0]->dims().count() * depth_;
  }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  bool Transposes(int index) const;
  // A bottom as it enters the product.
  Tensor Factor(const Blobs<Dtype>& bottom, int index) const;

  int64_t depth_ = 0;
};

}  // namespace doppio
}  // namespace caffe
