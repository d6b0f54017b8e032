#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {
inline namespace doppio {

// Enlarges images: (N, C, H, W) -> (N, C, H', W'). With one bottom it does nearest-neighbor
// upsampling, as in ports of YOLO. With the mask of a max Pooling layer as its second bottom, it
// does SegNet's max unpooling.
template <typename Dtype>
class UpsampleLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Upsample"; }
  int MinBottomBlobs() const override { return 1; }
  int MaxBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index == 0; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
