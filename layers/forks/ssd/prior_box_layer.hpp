#pragma once

#include "layers/detection/forward_only_layer.hpp"

namespace caffe {
inline namespace doppio {

// SSD's priors for each cell of a feature map, its first bottom, in fractions of the image, its
// second. The top is (1, 2, 4 P): the corners of each prior, then its variances. Only the bottoms'
// shapes matter.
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
