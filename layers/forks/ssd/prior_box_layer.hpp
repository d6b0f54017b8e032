#pragma once

#include "layers/detection/forward_only_layer.hpp"

namespace caffe {
inline namespace doppio {

// Generates SSD's prior (anchor) boxes for each cell of a feature map. The first bottom is the
// feature map and the second is the image; only their shapes are used. For P priors the top is
// (1, 2, 4 * P): the first channel holds their corners, as fractions of the image's size, and the
// second their variances.
template <typename Dtype>
class PriorBoxLayer : public ForwardOnlyLayer<Dtype> {
 public:
  using ForwardOnlyLayer<Dtype>::ForwardOnlyLayer;

  const char* type() const override { return "PriorBox"; }
  int ExactNumBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
