#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Interleaves groups of channels: the first of each group, then the second of each, and so on.
template <typename Dtype>
class ShuffleChannelLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "ShuffleChannel"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
