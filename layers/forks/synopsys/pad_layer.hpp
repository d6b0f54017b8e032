#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Pads both ends of each axis with a constant.
template <typename Dtype>
class PadLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Pad"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
