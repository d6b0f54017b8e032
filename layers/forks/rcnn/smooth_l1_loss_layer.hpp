#pragma once

#include "framework/graph_layer.hpp"
#include "layers/loss/loss_layer.hpp"

namespace caffe {
inline namespace doppio {

// Fast R-CNN's box regression loss. With d the difference of the first two bottoms, each element's
// loss is (sigma * d)^2 / 2 where |d| < 1 / sigma^2, and |d| - 1 / (2 * sigma^2) elsewhere. The sum
// is divided by the batch size. An optional third bottom multiplies d, and an optional fourth
// multiplies each element's loss.
template <typename Dtype>
class SmoothL1LossLayer : public GraphLayer<Dtype, LossLayer> {
 public:
  using GraphLayer<Dtype, LossLayer>::GraphLayer;

  const char* type() const override { return "SmoothL1Loss"; }
  int ExactNumBottomBlobs() const override { return -1; }
  int MinBottomBlobs() const override { return 2; }
  int MaxBottomBlobs() const override { return 4; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index < 2; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
