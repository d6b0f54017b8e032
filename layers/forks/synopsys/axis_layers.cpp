#include "layers/forks/synopsys/axis_layers.hpp"

#include <algorithm>
#include <set>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {
inline namespace doppio {

Shape SqueezedAxes(const SqueezeParameter& param, const Shape& input) {
  std::set<int> axes;
  for (const int axis : param.axis()) {
    DOPPIO_REQUIRE(input[input.Axis(axis)] == 1, "axis {} of its bottom of {} is not of size 1.",
                   axis, input);
    axes.insert(input.Axis(axis));
  }
  for (int axis = 0; param.axis().empty() && axis < input.rank(); ++axis) {
    if (input[axis] == 1) {
      axes.insert(axis);
    }
  }
  return {axes.begin(), axes.end()};
}

Shape AddedAxes(const ExpandDimsNDParameter& param, int rank) {
  Shape axes;
  int previous = 0;
  for (const int given : param.axis()) {
    const int axis = given < 0 ? given + rank + 1 : given;
    DOPPIO_REQUIRE(axis >= previous && axis <= rank,
                   "axis is ({}), but must list places among its bottom's {} axes, in order.",
                   fmt::join(param.axis(), ", "), rank);
    axes.Append(axis + axes.rank());
    previous = axis;
  }
  return axes;
}

}  // namespace doppio

template <typename Dtype>
void SqueezeLayer<Dtype>::Lower(Lowering& g) {
  const Shape input = g.bottom(0).shape();
  const Shape axes = SqueezedAxes(this->layer_param_.squeeze_param(), input);
  Shape output;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (std::count(axes.begin(), axes.end(), axis) == 0) {
      output.Append(input[axis]);
    }
  }
  g.set_top(0, graph::Reshape(g.exact_bottom(0), output));
}

template <typename Dtype>
void ExpandDimsNDLayer<Dtype>::Lower(Lowering& g) {
  Shape shape = g.bottom(0).shape();
  for (const int64_t axis : AddedAxes(this->layer_param_.expand_dims_nd_param(), shape.rank())) {
    shape = shape.Sub(0, axis).Append(1).Append(shape.Sub(axis));
  }
  g.set_top(0, graph::Reshape(g.exact_bottom(0), shape));
}

DOPPIO_LAYER(Squeeze, kView | kKeepsType, LayerKind::kReshape);
DOPPIO_LAYER(ExpandDimsND, kView | kKeepsType, LayerKind::kReshape);

}  // namespace caffe
