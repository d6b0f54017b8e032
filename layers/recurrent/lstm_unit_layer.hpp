#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// One step of an LSTM, with no weights. Bottoms: c, (1, N, H); the gates' arguments, (1, N, 4 H);
// cont, (1, N). Tops: the next c, and h.
template <typename Dtype>
class LSTMUnitLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "LSTMUnit"; }
  int ExactNumBottomBlobs() const override { return 3; }
  int ExactNumTopBlobs() const override { return 2; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index != 2; }
  void Lower(Lowering& g) override;
};

}  // namespace caffe
