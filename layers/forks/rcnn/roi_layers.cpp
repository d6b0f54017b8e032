#include "layers/forks/rcnn/roi_layers.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/detection/roi_pooling.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

template <typename Options>
kernels::RoiGrid PooledGrid(kernels::RoiGrid::Method method, const Options& options) {
  DOPPIO_REQUIRE(options.pooled_h() > 0 && options.pooled_w() > 0,
                 "pooled_h and pooled_w are {} and {}. Set both to 1 or more.", options.pooled_h(),
                 options.pooled_w());
  return {method, options.pooled_h(), options.pooled_w(), options.spatial_scale(), 0, false};
}

}  // namespace

template <typename Dtype>
void BaseRoiLayer<Dtype>::Lower(Lowering& g) {
  const Shape map = g.bottom(0).shape();
  const Shape regions = g.bottom(1).shape();
  DOPPIO_REQUIRE(grid_.scale > 0, "spatial_scale is {}, but must be above 0.", grid_.scale);
  DOPPIO_REQUIRE(map.rank() == 4 && map.count(2) > 0,
                 "its first bottom must be a feature map of 4 axes, but is {}.", map);
  DOPPIO_REQUIRE(regions.rank() >= 1 && (regions.count(1) == 5 || regions[regions.Axis(-1)] == 5),
                 "its second bottom is {}, but must have 5 numbers for each region: the image's "
                 "index, xmin, ymin, xmax and ymax.",
                 regions);
  const graph::Value rows = graph::Reshape(g.bottom(1), {regions.count() / 5, 5});
  g.set_top(0, graph::RoiPool(g.bottom(0), rows, grid_));
}

template <typename Dtype>
void ROIPoolingLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  this->grid_ = PooledGrid(kernels::RoiGrid::kMax, this->layer_param_.roi_pooling_param());
}

template <typename Dtype>
void ROIAlignLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const ROIAlignParameter& param = this->layer_param_.roi_align_param();
  this->grid_ = PooledGrid(kernels::RoiGrid::kAlign, param);
  this->grid_.samples = param.sampling_ratio();
  this->grid_.half_cell = param.aligned();
}

template <typename Dtype>
void PSROIPoolingLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  const PSROIPoolingParameter& param = this->layer_param_.psroi_pooling_param();
  DOPPIO_REQUIRE(param.output_dim() > 0 && param.group_size() > 0,
                 "output_dim and group_size are {} and {}. Set both to 1 or more.",
                 param.output_dim(), param.group_size());
  this->grid_ = {kernels::RoiGrid::kPositionSensitive,
                 param.group_size(),
                 param.group_size(),
                 param.spatial_scale(),
                 0,
                 false};
}

template <typename Dtype>
void PSROIPoolingLayer<Dtype>::Lower(Lowering& g) {
  BaseRoiLayer<Dtype>::Lower(g);
  const PSROIPoolingParameter& param = this->layer_param_.psroi_pooling_param();
  const int64_t needed = Shape{param.output_dim(), this->grid_.fan_in()}.count();
  DOPPIO_REQUIRE(g.bottom(0).size(1) == needed,
                 "output_dim {} and group_size {} need {} channels, but its first bottom is {}.",
                 param.output_dim(), param.group_size(), needed, g.bottom(0).shape());
}

DOPPIO_INSTANTIATE(BaseRoiLayer);
DOPPIO_LAYER(ROIPooling, kOnHost);
DOPPIO_LAYER(ROIAlign, kOnHost);
DOPPIO_LAYER(PSROIPooling, kOnHost);

}  // namespace caffe
