#pragma once

#include "framework/graph_layer.hpp"

namespace caffe {

// Crops its first bottom to the sizes of its second, on the axes from `axis` on. The top is a view.
template <typename Dtype>
class CropLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "Crop"; }
  int ExactNumBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Lower(Lowering& g) override;
};

inline namespace doppio {

// Crops the center of its bottom, as in waifu2x. The top is a view.
template <typename Dtype>
class CropCenterLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  const char* type() const override { return "CropCenter"; }
  int ExactNumBottomBlobs() const override { return 1; }
  int ExactNumTopBlobs() const override { return 1; }
  double Flops(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) const override { return 0; }
  void Lower(Lowering& g) override;
};

}  // namespace doppio

}  // namespace caffe
