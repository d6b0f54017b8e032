#pragma once

#include "framework/graph_layer.hpp"
#include "framework/pooled_metric.hpp"

namespace caffe {
inline namespace doppio {

// The mean intersection over union of a segmentation. It takes scores and labels as Accuracy does,
// and predicts the best class at each pixel. The mean is over the classes that occur in the
// predictions or the labels. An optional second top holds the IoU of each class, or 0 for a class
// that does not occur. A test computes it over the pixels of all its batches together.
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
