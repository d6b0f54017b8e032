#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Shows its bottom's elements, in row-major order, under another shape. It copies them only if they
// lie in another order.
template <typename Dtype>
class ViewLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
};

}  // namespace doppio
}  // namespace caffe
