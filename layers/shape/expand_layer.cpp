#include "layers/shape/expand_layer.hpp"

#include <algorithm>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "io/weights/blob_proto.hpp"

namespace caffe {

template <typename Dtype>
void ExpandLayer<Dtype>::Lower(Lowering& g) {
  const ExpandParameter& param = this->layer_param_.expand_param();
  DOPPIO_REQUIRE(param.has_shape(),
                 "it has no shape. Give expand_param {{ shape {{ dim: ... }} }}.");
  const Shape wanted = ShapeOf(param.shape());
  DOPPIO_REQUIRE(std::all_of(wanted.begin(), wanted.end(), [](int64_t size) { return size >= 0; }),
                 "the shape {} has a negative size. To keep a size of the bottom, give 1.", wanted);
  const graph::Value x = g.exact_bottom(0);
  g.set_top(0, graph::Expand(x, BroadcastShapes(x.shape(), wanted)));
}

DOPPIO_LAYER(Expand, kKeepsType);

}  // namespace caffe
