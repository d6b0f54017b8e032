#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Reorders the axes. The top is a view of the bottom.
template <typename Dtype>
class PermuteLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Permute"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
