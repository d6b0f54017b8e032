#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// The matrix product of two bottoms: (..., M, K) and (..., K, N) -> (..., M, N). The leading axes
// broadcast, as in NumPy.
template <typename Dtype>
class MatMulLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "MatMul"; }
  int ExactNumBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override {
    return 2.0 * top[0]->dims().count() * bottom[0]->shape(options().transpose_a() ? -2 : -1);
  }
  void Lower(Lowering& g) override;

 private:
  const MatMulParameter& options() const { return this->layer_param_.matmul_param(); }
};

}  // namespace doppio
}  // namespace caffe
