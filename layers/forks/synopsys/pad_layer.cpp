#include "layers/forks/synopsys/pad_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void PadLayer<Dtype>::Lower(Lowering& g) {
  const PadParameter& param = this->layer_param_.pad_param();
  graph::Value x = g.bottom(0);
  DOPPIO_REQUIRE(param.paddings_size() == 2 * x.rank(),
                 "paddings has {} values, but needs two for each axis of its bottom of {}.",
                 param.paddings_size(), x.shape());
  Shape starts;
  Shape output;
  for (int axis = 0; axis < x.rank(); ++axis) {
    starts.Append(param.paddings(2 * axis));
    output.Append(starts[axis] + x.size(axis) + param.paddings(2 * axis + 1));
  }
  if (param.constant_values() == 0) {
    g.set_top(0, graph::Pad(x, starts, output));
    return;
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto border = [&](int64_t width) {
      return graph::Full(x, x.shape().With(axis, width), param.constant_values());
    };
    if (output[axis] > x.size(axis)) {
      x = graph::Concat({border(starts[axis]), x, border(param.paddings(2 * axis + 1))}, axis);
    }
  }
  g.set_top(0, x);
}

DOPPIO_LAYER(Pad, kTuned);
DOPPIO_KIND_IF(Pad, kPerItem,
               layer.pad_param().paddings_size() >= 2 && layer.pad_param().paddings(0) == 0 &&
                   layer.pad_param().paddings(1) == 0);

}  // namespace caffe
