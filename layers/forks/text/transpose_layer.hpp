#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// A view of its bottom with the axes in another order: Permute, as the forks for text spell it.
template <typename Dtype>
class TransposeLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Transpose"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
