#pragma once

#include "framework/graph_layer.hpp"
#include "kernels/detection/roi_pooling.hpp"

namespace caffe {
inline namespace doppio {

// Pools regions of a feature map (N, C, H, W) to one size. The second bottom has five numbers for
// each region: its image's index, then xmin, ymin, xmax and ymax in that image's pixels.
template <typename Dtype>
class BaseRoiLayer : public GraphLayer<Dtype> {
 public:
  using GraphLayer<Dtype>::GraphLayer;

  int ExactNumBottomBlobs() const override { return 2; }
  int ExactNumTopBlobs() const override { return 1; }
  bool AllowForceBackward(int bottom_index) const override { return bottom_index == 0; }
  void Lower(Lowering& g) override;

 protected:
  kernels::RoiGrid grid_ = {};  // For LayerSetUp to set.
};

// Fast R-CNN's pooling of regions: rows of image, xmin, ymin, xmax, ymax in the second bottom. Each
// is rounded to whole cells of the first bottom and cut into bins, which give their largest value.
template <typename Dtype>
class ROIPoolingLayer : public BaseRoiLayer<Dtype> {
 public:
  using BaseRoiLayer<Dtype>::BaseRoiLayer;

  const char* type() const override { return "ROIPooling"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

// As ROIPooling, but nothing is rounded: a bin is the mean of bilinear samples. It is Mask
// R-CNN's, and agrees with torchvision's roi_align.
template <typename Dtype>
class ROIAlignLayer : public BaseRoiLayer<Dtype> {
 public:
  using BaseRoiLayer<Dtype>::BaseRoiLayer;

  const char* type() const override { return "ROIAlign"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

// R-FCN's pooling of regions, with the bottoms of ROIPooling. Each of the group_size x group_size
// bins gives the mean of output_dim channels that only it reads.
template <typename Dtype>
class PSROIPoolingLayer : public BaseRoiLayer<Dtype> {
 public:
  using BaseRoiLayer<Dtype>::BaseRoiLayer;

  const char* type() const override { return "PSROIPooling"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
  void Lower(Lowering& g) override;
};

}  // namespace doppio
}  // namespace caffe
