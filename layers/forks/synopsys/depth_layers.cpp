#include "layers/forks/synopsys/depth_layers.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "layers/forks/synopsys/data_format.hpp"

namespace caffe {
namespace {

int64_t CheckedBlockSize(int size) {
  DOPPIO_REQUIRE(size >= 1, "the side of a block is {}, but must be at least 1.", size);
  return size;
}

// From (N, H, W, C) in row-major order, which is how the tuned kernels hold images.
graph::Value AsImages(graph::Value pixels, const Shape& shape) {
  return graph::Transpose(graph::Reshape(pixels, shape), {0, 3, 1, 2});
}

}  // namespace

template <typename Dtype>
void DepthToSpaceLayer<Dtype>::Lower(Lowering& g) {
  const DepthToSpaceParameter& param = this->layer_param_.depth_to_space_param();
  const bool by_channel = param.data_format() == "CRD";
  const DataFormat format(by_channel || param.data_format() == "DCR" ? "NCHW"
                                                                     : param.data_format());
  const graph::Value x = format.ToImages(g.bottom(0));
  const int64_t side = CheckedBlockSize(param.block_size());
  DOPPIO_REQUIRE(x.size(1) % (side * side) == 0,
                 "its {0} channels do not fill blocks of {1} x {1} pixels.", x.size(1), side);
  const int64_t depth = x.size(1) / (side * side);
  const Shape channels = by_channel ? Shape{depth, side, side} : Shape{side, side, depth};
  const graph::Value blocks =
      graph::Reshape(x, Shape{x.size(0)}.Append(channels).Append(x.shape().Sub(2)));
  const graph::Value pixels =
      graph::Transpose(blocks, by_channel ? Shape{0, 4, 2, 5, 3, 1} : Shape{0, 4, 1, 5, 2, 3});
  g.set_top(0, format.FromImages(
                   AsImages(pixels, {x.size(0), x.size(2) * side, x.size(3) * side, depth})));
}

template <typename Dtype>
void SpaceToDepthLayer<Dtype>::Lower(Lowering& g) {
  const SpaceToDepthParameter& param = this->layer_param_.space_to_depth_param();
  const DataFormat format(param.data_format());
  const graph::Value x = format.ToImages(g.bottom(0));
  const int64_t side = CheckedBlockSize(param.block_size());
  DOPPIO_REQUIRE(x.size(2) % side == 0 && x.size(3) % side == 0,
                 "its images of {0} do not fill blocks of {1} x {1} pixels.", x.shape().Sub(2),
                 side);
  const int64_t rows = x.size(2) / side;
  const int64_t columns = x.size(3) / side;
  const graph::Value blocks = graph::Reshape(x, {x.size(0), x.size(1), rows, side, columns, side});
  const graph::Value pixels = graph::Transpose(blocks, {0, 2, 4, 3, 5, 1});
  g.set_top(
      0, format.FromImages(AsImages(pixels, {x.size(0), rows, columns, x.size(1) * side * side})));
}

DOPPIO_LAYER(DepthToSpace, 0, LayerKind::kSelection, LayerKind::kPerItem);
DOPPIO_LAYER(SpaceToDepth, 0, LayerKind::kSelection, LayerKind::kPerItem);

}  // namespace caffe
