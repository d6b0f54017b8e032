#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
namespace graph {
class Value;
}

inline namespace doppio {

// Multi-head attention: (batch, length, features) -> the same shape. With one bottom it is
// self-attention. A second bottom gives the keys and the values, and may have a different length; a
// third gives the values separately. A mask is an extra, last bottom. If all of a query's keys are
// masked, its weighted sum of values is zero. A batch size of 1 is broadcast.
// Weights, as in PyTorch's MultiheadAttention: the query, key and value projections, stacked as one
// (3 x features, features) matrix; their bias; the output projection; and its bias. Without
// projections, the keys and values may have fewer heads than the queries (grouped-query attention):
// each is shared by consecutive query heads.
template <typename Dtype>
class AttentionLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Attention"; }
  int MinBottomBlobs() const override { return 1; }
  int MaxBottomBlobs() const override { return 4; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override;
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override;
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  const AttentionParameter& options() const { return this->layer_param_.attention_param(); }
  bool has_mask() const { return options().mask() != AttentionParameter::NONE; }
  // The attention of the queries, keys and values, which are already split into heads.
  graph::Value Attend(Lowering& g, const vector<graph::Value>& qkv);

  int sequences_ = 0;  // The number of bottoms, not counting the mask.
  int64_t features_ = 0;
};

}  // namespace doppio
}  // namespace caffe
