#pragma once

#include "framework/graph_layer.hpp"
#include "layers/forks/text/dense_stage.hpp"

namespace caffe {
namespace graph {
class Value;
}  // namespace graph

inline namespace doppio {

// caffe_ocr's DenseNet block: (N, C, H, W) -> (N, C + numTransition * growthRate, H, W).
// Weights, in order: the filters of all the transitions, stored rotated by 180 degrees; their batch
// normalization scales, biases, means and variances; with `use_BC`, the same five groups for the
// bottlenecks; and last, one number that all the statistics are divided by, unless it is 0.
template <typename Dtype>
class DenseBlockLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "DenseBlock"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override;
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;

  const vector<vector<DenseStage>>& transitions() const { return transitions_; }

 private:
  const DenseBlockParameter& options() const { return this->layer_param_.denseblock_param(); }
  graph::Value Normalized(Lowering& g, graph::Value x, const DenseStage& stage) const;
  graph::Value Dropped(Lowering& g, graph::Value x) const;

  vector<vector<DenseStage>> transitions_;
};

}  // namespace doppio
}  // namespace caffe
