#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Greedy CTC decoding of scores of (steps, samples, classes): takes the best class at each step,
// then removes repeats and blanks. The top is (samples, steps, 1, 1), padded with -1. If a second
// bottom gives the true labels, in WarpCTCLoss's format, the top is two accuracies instead: 1 minus
// the normalized edit distance, and the fraction of samples that are entirely correct.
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
