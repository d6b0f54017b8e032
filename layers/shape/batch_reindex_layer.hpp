#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Selects, reorders or repeats the samples of its first bottom, using the indices in its second.
template <typename Dtype>
class BatchReindexLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "BatchReindex"; }
  int ExactNumBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index == 0; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
