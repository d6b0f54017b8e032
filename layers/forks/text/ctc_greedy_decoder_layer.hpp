#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Reads scores of (steps, items, classes): the best class of each step, without repeats and blanks.
// The top is (items, steps, 1, 1), padded with -1. Given the true labels too, as WarpCTCLoss takes
// them, the top is two accuracies instead: 1 minus the relative edit distance, and the share of
// items that are right in full.
template <typename Dtype>
class CTCGreedyDecoderLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "CTCGreedyDecoder"; }
  int MinBottomBlobs() const override { return 1; }
  int MaxBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override { return false; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
