#pragma once

#include "framework/layer.hpp"

namespace caffe {
inline namespace doppio {

// Enlarges images: (N, C, H, W) -> (N, C, H', W'). It is nearest-neighbour resizing, as in ports of
// YOLO; or with the mask of a max Pooling layer as its second bottom, SegNet's unpooling.
template <typename Dtype>
class UpsampleLayer : public Layer<Dtype> {
 public:
  using Layer<Dtype>::Layer;

  const char* type() const override { return "Upsample"; }
  int MinBottomBlobs() const override { return 1; }
  int MaxBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index == 0; }
  Reads backward_reads() const override { return Reads::kNothing; }
  void Reshape(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;

 protected:
  void Forward_cpu(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Backward_cpu(const Blobs<Dtype>& top, const vector<bool>& propagate_down,
                    const Blobs<Dtype>& bottom) override;
};

}  // namespace doppio
}  // namespace caffe
