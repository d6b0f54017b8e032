#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// Multi-head attention: (batch, length, features) -> the same shape. One bottom attends to itself.
// A second gives the keys and the values, and may have another length; a third gives the values.
// Weights, as in PyTorch's MultiheadAttention: the projections of the queries, keys and values, as
// (3 x features, features); their bias; the output's projection; its bias.
template <typename Dtype>
class AttentionLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Attention"; }
  int MinBottomBlobs() const override { return 1; }
  int MaxBottomBlobs() const override { return 3; }
  int ExactNumTopBlobs() const override { return 1; }
  Reads backward_reads() const override { return Reads::kInputs; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override;
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;

 private:
  // A run of the rows of a weight, with those of its bias.
  struct Projection {
    int weight;
    int64_t first_row;
    int64_t rows;
  };

  const AttentionParameter& options() const { return this->layer_param_.attention_param(); }
  // What the scores are multiplied by.
  double ScoreScale() const;
  // Each bottom gives one of the queries, keys and values, and the last gives all that are left.
  Projection InputProjection(int index, int bottom_count) const;
  Projection OutputProjection() const { return {options().bias_term() ? 2 : 1, 0, features_}; }
  Tensor Matrix(const Projection& projection) const;
  // (positions, features) -> (positions, rows).
  Tensor Project(const Projection& projection, const Tensor& x) const;
  // From the inputs of the projections that make up a weight, and the gradients of their results.
  void AddProjectionGradients(int weight, const vector<Tensor>& x, const vector<Tensor>& dy);

  // (batch, length, features) -> (positions, features).
  Tensor Positions(const Tensor& sequences) const;
  // (positions, count x features) -> `count` views of (batch, heads, length, features of a head).
  vector<Tensor> SplitHeads(const Tensor& x, const Shape& sequences) const;
  Tensor MergeHeads(vector<Tensor> parts) const;

  int64_t features_ = 0;
};

}  // namespace doppio
}  // namespace caffe
