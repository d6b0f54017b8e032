#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// One step of an LSTM, with no weights. Bottoms: the cell state c, (1, N, H); the gates'
// pre-activations, (1, N, 4 * H); and the continuation flags, (1, N). Tops: the next c, and the
// hidden state h.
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
