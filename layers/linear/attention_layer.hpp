#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Multi-head attention: (batch, length, features) -> the same shape. One bottom attends to itself.
// A second gives the keys and the values, and may have another length; a third gives the values.
// Weights, as in PyTorch's MultiheadAttention: the projections of the queries, keys and values, as
// (3 x features, features); their bias; the output's projection; its bias.
template <typename Dtype>
class AttentionLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Attention"; }
  int MinBottomBlobs() const override { return 1; }
  int MaxBottomBlobs() const override { return 3; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override;
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  const AttentionParameter& options() const { return this->layer_param_.attention_param(); }

  int64_t features_ = 0;
};

}  // namespace doppio
}  // namespace caffe
