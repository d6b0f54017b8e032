#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Looks up a learned vector for each index: (indices...) -> (indices..., num_output).
// Weights: (input_dim, num_output), then a bias.
template <typename Dtype>
class EmbedLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Embed"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override { return false; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

 private:
  const EmbedParameter& options() const { return this->layer_param_.embed_param(); }
};

}  // namespace caffe
