#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
namespace graph {
struct Moments;
}  // namespace graph

inline namespace doppio {

// Batch normalization, optionally followed by a learned scale and bias. Caffe and its forks compute
// the same function but store different weights, which a subclass declares in LayerSetUp.
template <typename Dtype>
class BaseBatchNormLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  void Lower(Lowering& g) override;

  // True if it uses the batch's statistics, and false if it uses the stored ones.
  bool uses_batch_statistics() const { return uses_batch_statistics_; }

 protected:
  virtual graph::Moments RunningStatistics(const Lowering& g) const = 0;
  // Updates the stored statistics with those of a batch, which has `samples` values in each
  // channel.
  virtual void Accumulate(Lowering& g, const graph::Moments& moments, int64_t samples) const = 0;

  void SetChannelsFrom(const Blob<Dtype>& bottom);
  // Keeps the solver from changing the weights in [first, last).
  void Freeze(int first, int last);

  int64_t channels_ = 0;
  bool uses_batch_statistics_ = false;
  double eps_ = 0;
  int factor_index_ = -1;  // The learned scale's index in the weights, or -1. The bias follows it.
};

}  // namespace doppio
}  // namespace caffe
