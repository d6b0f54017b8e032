#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Computes a * x + y from its bottoms a, x and y, as in SENet. The scale a, usually (N, C) or
// (N, C, 1, 1), is broadcast over the remaining axes.
template <typename Dtype>
class AxpyLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Axpy"; }
  int ExactNumBottomBlobs() const override { return 3; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
