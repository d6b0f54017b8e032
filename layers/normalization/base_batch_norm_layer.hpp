#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
namespace graph {
struct Moments;
}  // namespace graph

inline namespace doppio {

// Batch normalization, then perhaps a learned factor and bias. Caffe and its forks compute the
// same, and differ in what they store, which a subclass's LayerSetUp says.
template <typename Dtype>
class BaseBatchNormLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;

  // False if it uses the stored statistics.
  bool measures_batch() const { return measures_batch_; }

 protected:
  virtual graph::Moments StoredMoments(const Lowering& g) const = 0;
  // Takes in those of a batch, with `samples` values in each channel.
  virtual void Accumulate(Lowering& g, const graph::Moments& moments, int64_t samples) const = 0;

  void NoteChannels(const Blob<Dtype>& bottom);
  // Keeps the solver from changing the weights in [first, last).
  void Freeze(int first, int last);

  int64_t channels_ = 0;
  bool measures_batch_ = false;
  double eps_ = 0;
  int factor_index_ = -1;  // Of the learned factor among the weights, with the bias next; or -1.
};

}  // namespace doppio
}  // namespace caffe
