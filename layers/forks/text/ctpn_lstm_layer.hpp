#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// The LSTM of CTPN and caffe_ocr: (steps, streams, inputs...) -> (steps, streams, num_output).
// Unlike Caffe's LSTM, it takes no sequence continuation flags, and starts each forward pass from a
// zero state. Weights: the input weights, the recurrent weights and the bias, each with the gates
// in the order input, forget, output, candidate.
template <typename Dtype>
class LstmLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Lstm"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override;
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  const LSTMParameter& options() const { return this->layer_param_.lstm_param(); }
};

}  // namespace doppio
}  // namespace caffe
