#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Splits its bottom along one axis, at `slice_point` or into equal parts. The tops are views.
template <typename Dtype>
class SliceLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Slice"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int MinTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;
};

}  // namespace caffe
