#include "layers/forks/synopsys/batch_layers.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
namespace {

using Sizes = google::protobuf::RepeatedField<uint32_t>;

// `margins` are the paddings or the crops, under that name.
Shape CheckedBlock(const Sizes& sizes, const char* name, const Sizes& margins, const Shape& input) {
  DOPPIO_REQUIRE(
      !sizes.empty() && sizes.size() < input.rank() &&
          std::count(sizes.begin(), sizes.end(), 0) == 0,
      "block_shape is ({}), but needs sizes above 0 for axes after the first of its bottom of {}.",
      fmt::join(sizes, ", "), input);
  DOPPIO_REQUIRE(margins.size() == 2 * sizes.size(),
                 "{} has {} values, but needs two for each of block_shape's {}.", name,
                 margins.size(), sizes.size());
  return {sizes.begin(), sizes.end()};
}

}  // namespace

template <typename Dtype>
void SpaceToBatchNDLayer<Dtype>::Lower(Lowering& g) {
  const SpaceToBatchNDParameter& param = this->layer_param_.space_to_batch_nd_param();
  const Shape input = g.bottom(0).shape();
  const Shape block = CheckedBlock(param.block_shape(), "paddings", param.paddings(), input);
  const int axes = block.rank();
  Shape starts = Shape::Filled(input.rank(), 0);
  Shape padded = input;
  Shape output = input.With(0, Shape(block).Append(input[0]).count());
  Shape split = {input[0]};  // (N, blocks and then block for each axis, the rest).
  Shape within;
  Shape between = {0};
  for (int i = 0; i < axes; ++i) {
    starts[i + 1] = param.paddings(2 * i);
    padded[i + 1] += starts[i + 1] + param.paddings(2 * i + 1);
    DOPPIO_REQUIRE(padded[i + 1] % block[i] == 0,
                   "axis {} is {} with its padding, which blocks of {} do not fill.", i + 1,
                   padded[i + 1], block[i]);
    output[i + 1] = padded[i + 1] / block[i];
    split.Append(output[i + 1]).Append(block[i]);
    between.Append(2 * i + 1);
    within.Append(2 * i + 2);
  }
  const graph::Value blocks =
      graph::Reshape(graph::Pad(g.bottom(0), starts, padded), split.Append(input.count(axes + 1)));
  const Shape order = within.Append(between).Append(2 * axes + 1);
  g.set_top(0, graph::Reshape(graph::Transpose(blocks, order), output));
}

template <typename Dtype>
void BatchToSpaceNDLayer<Dtype>::Lower(Lowering& g) {
  const BatchToSpaceNDParameter& param = this->layer_param_.batch_to_space_nd_param();
  const Shape input = g.bottom(0).shape();
  const Shape block = CheckedBlock(param.block_shape(), "crops", param.crops(), input);
  DOPPIO_REQUIRE(input[0] % block.count() == 0, "its batch of {} does not fill blocks of {}.",
                 input[0], block);
  const int axes = block.rank();
  Shape starts = Shape::Filled(input.rank(), 0);
  Shape whole = input.With(0, input[0] / block.count());
  Shape output = whole;
  Shape order = {axes};  // Of (block..., N, size..., the rest).
  for (int i = 0; i < axes; ++i) {
    starts[i + 1] = param.crops(2 * i);
    whole[i + 1] = Shape{input[i + 1], block[i]}.count();
    output[i + 1] = whole[i + 1] - starts[i + 1] - param.crops(2 * i + 1);
    DOPPIO_REQUIRE(output[i + 1] >= 1, "crops leave nothing of axis {}, which is {}.", i + 1,
                   whole[i + 1]);
    order.Append(axes + 1 + i).Append(i);
  }
  const Shape split =
      Shape(block).Append(whole[0]).Append(input.Sub(1, axes + 1)).Append(input.count(axes + 1));
  const graph::Value blocks =
      graph::Transpose(graph::Reshape(g.bottom(0), split), order.Append(2 * axes + 1));
  g.set_top(0, graph::Slice(graph::Reshape(blocks, whole), starts, output));
}

DOPPIO_LAYER(SpaceToBatchND, 0);
DOPPIO_LAYER(BatchToSpaceND, 0);

}  // namespace caffe
