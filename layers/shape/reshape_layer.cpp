#include "layers/shape/reshape_layer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {
namespace {

// `wanted` with its 0s and its -1 worked out, to stand for the first `replaced` axes of `input`.
Shape ResolvedSizes(const Shape& wanted, const Shape& input, int replaced) {
  DOPPIO_REQUIRE(
      std::count(wanted.begin(), wanted.end(), -1) <= 1 &&
          std::all_of(wanted.begin(), wanted.end(), [](int64_t size) { return size >= -1; }),
      "the shape is ({}), but may have no negative size except for one -1.",
      fmt::join(wanted, ", "));
  Shape sizes = wanted;
  // An axis that is copied cancels out of the division, so that it may be empty.
  Shape dividend = input.Sub(0, replaced);
  Shape divisor;
  for (int axis = 0; axis < wanted.rank(); ++axis) {
    if (wanted[axis] == 0) {
      DOPPIO_REQUIRE(
          axis < input.rank(),
          "size number {} of the shape ({}) is 0, but its bottom has no axis there to copy.",
          axis + 1, fmt::join(wanted, ", "));
      sizes[axis] = input[axis];
    }
    if (wanted[axis] == 0 && axis < replaced) {
      dividend[axis] = 1;
    } else if (sizes[axis] > 0) {
      divisor.Append(sizes[axis]);
    }
  }
  for (int axis = 0; axis < wanted.rank(); ++axis) {
    if (wanted[axis] == -1) {
      sizes[axis] = dividend.count() / divisor.count();
    }
  }
  return sizes;
}

}  // namespace

template <typename Dtype>
void ReshapeLayer<Dtype>::Lower(Lowering& g) {
  const ReshapeParameter& param = this->layer_param_.reshape_param();
  DOPPIO_REQUIRE(param.pixelshuffler() == 1,
                 "pixelshuffler works only in a net, which makes the layer a DepthToSpace.");
  const Shape input = g.bottom(0).shape();
  const int first = param.axis() >= 0 ? param.axis() : input.rank() + param.axis() + 1;
  DOPPIO_REQUIRE(first >= 0 && first <= input.rank(),
                 "axis is {}, but must be from {} to {} for its bottom of {}.", param.axis(),
                 -input.rank() - 1, input.rank(), input);
  const Shape rest = input.Sub(first);
  DOPPIO_REQUIRE(param.num_axes() >= -1 && param.num_axes() <= rest.rank(),
                 "num_axes is {}, but must be from -1 to {} for axis {} of its bottom of {}.",
                 param.num_axes(), rest.rank(), param.axis(), input);
  const int replaced = param.num_axes() == -1 ? rest.rank() : param.num_axes();
  const Shape wanted = ShapeOf(param.shape());
  const Shape output =
      input.Sub(0, first).Append(ResolvedSizes(wanted, rest, replaced)).Append(rest.Sub(replaced));
  DOPPIO_REQUIRE(output.count() == input.count(),
                 "its bottom of {} has {} elements, which do not fill the shape ({}).", input,
                 input.count(), fmt::join(wanted, ", "));
  g.set_top(0, graph::Reshape(g.exact_bottom(0), output));
}

DOPPIO_LAYER(Reshape, kView | kKeepsType, LayerKind::kReshape);
DOPPIO_KIND_IF(Reshape, kPerItem,
               layer.reshape_param().axis() > 0 || (layer.reshape_param().axis() == 0 &&
                                                    !layer.reshape_param().shape().dim().empty() &&
                                                    layer.reshape_param().shape().dim(0) == 0));

}  // namespace caffe
