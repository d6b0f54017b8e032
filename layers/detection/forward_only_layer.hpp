#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// A layer that propagates no gradient, even if its bottoms come from trainable layers.
template <typename Dtype>
class ForwardOnlyLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  bool AllowForceBackward(int bottom_index) const override { return false; }
};

}  // namespace doppio
}  // namespace caffe
