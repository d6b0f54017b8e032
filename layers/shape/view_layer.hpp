#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Gives its bottom a new shape, keeping the elements in row-major order. It copies them only if
// they are stored in another order.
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
