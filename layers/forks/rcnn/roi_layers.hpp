#pragma once

#include "framework/graph_layer.hpp"
#include "kernels/detection/roi_pooling.hpp"

namespace caffe {
inline namespace doppio {

// Pools regions of a feature map (N, C, H, W) to a fixed size. The second bottom has five numbers
// for each region: its image's index, then xmin, ymin, xmax and ymax in that image's pixels.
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

// Fast R-CNN's region of interest pooling. The first bottom is a feature map, and the second has a
// row of image index, xmin, ymin, xmax, ymax for each region. A region is rounded to whole cells of
// the feature map and divided into bins, and each bin is max-pooled.
template <typename Dtype>
class ROIPoolingLayer : public BaseRoiLayer<Dtype> {
 public:
  using BaseRoiLayer<Dtype>::BaseRoiLayer;

  const char* type() const override { return "ROIPooling"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

// Mask R-CNN's version of ROIPooling: coordinates are not rounded, and each bin is the mean of
// bilinear samples. It agrees with torchvision's roi_align.
template <typename Dtype>
class ROIAlignLayer : public BaseRoiLayer<Dtype> {
 public:
  using BaseRoiLayer<Dtype>::BaseRoiLayer;

  const char* type() const override { return "ROIAlign"; }
  void LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) override;
};

// R-FCN's position-sensitive pooling, with the same bottoms as ROIPooling. Each of the group_size x
// group_size bins is average-pooled from its own set of output_dim channels.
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
