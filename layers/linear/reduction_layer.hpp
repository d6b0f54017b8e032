#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Sums or averages over all the axes from `axis` on. The top does not have those axes.
template <typename Dtype>
class ReductionLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Reduction"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
