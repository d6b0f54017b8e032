#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// The indices of the top_k largest elements along `axis`, or with out_max_val their values. With no
// `axis` it searches each flattened sample, and the top is (N, 1, top_k, 1...). With out_max_val
// that becomes (N, 2, top_k, 1...): the indices, then the values.
template <typename Dtype>
class ArgMaxLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "ArgMax"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override { return false; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
