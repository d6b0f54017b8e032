#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Broadcasts its bottom against `shape`, as NumPy broadcasts two arrays: 3 x 1 against 2 x 1 x 4
// gives 2 x 3 x 4. It copies nothing.
template <typename Dtype>
class ExpandLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Expand"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
