#pragma once

#include "framework/graph_layer.hpp"
#include "framework/pooled_metric.hpp"

namespace caffe {
inline namespace doppio {

// Takes scores and labels as Accuracy does, and gives the intersection over union of each pixel's
// best class and its label, as a mean over the classes that occur in either. A second top gets it
// for each class, or 0 for one that does not occur. A test pools the pixels of all its batches.
template <typename Dtype>
class IoULayer : public GraphLayer<Dtype>, public PooledMetric {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "IoU"; }
  int ExactNumBottomBlobs() const override { return 2; }
  int MinTopBlobs() const override { return 1; }
  int MaxTopBlobs() const override { return 2; }
  bool AllowForceBackward(int bottom_index) const override { return false; }
  void Lower(Lowering& g) override;

  // The intersection of each class, and then the union of each.
  std::vector<double> LastCounts() const override;
  std::vector<double> TopFor(const std::vector<double>& counts, int top) const override;

 private:
  Tensor counts_;
};

}  // namespace doppio
}  // namespace caffe
