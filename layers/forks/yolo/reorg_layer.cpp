#include "layers/forks/yolo/reorg_layer.hpp"

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"

namespace caffe {

template <typename Dtype>
void ReorgLayer<Dtype>::Lower(Lowering& g) {
  const ReorgParameter& param = this->layer_param_.reorg_param();
  const graph::Value x = g.exact_bottom(0);
  const int64_t stride = param.stride();
  DOPPIO_REQUIRE(x.rank() == 4, "its bottom must be N x C x H x W, but is {}.", x.shape());
  const int64_t items = x.size(0);
  const int64_t channels = x.size(1);
  const int64_t height = x.size(2);
  const int64_t width = x.size(3);
  DOPPIO_REQUIRE(stride > 0 && stride <= channels && channels % (stride * stride) == 0,
                 "stride is {}, but its square must divide the {} channels.", stride, channels);
  const int64_t planes = channels / (stride * stride);
  if (param.reverse()) {
    const graph::Value by_offset =
        graph::Reshape(x, {items, stride, stride, planes, height, width});
    g.set_top(0, graph::Reshape(graph::Transpose(by_offset, {0, 3, 4, 1, 5, 2}),
                                {items, planes, height * stride, width * stride}));
    return;
  }
  DOPPIO_REQUIRE(height % stride == 0 && width % stride == 0,
                 "stride is {}, but must divide the height and the width of its bottom, {}. YOLO "
                 "v2 takes images whose sides are multiples of 32.",
                 stride, x.shape());
  const graph::Value blocks = graph::Reshape(x, {items, planes, height, stride, width, stride});
  g.set_top(0,
            graph::Reshape(graph::Transpose(blocks, {0, 3, 5, 1, 2, 4}),
                           {items, channels * stride * stride, height / stride, width / stride}));
}

DOPPIO_LAYER(Reorg, kKeepsType, LayerKind::kPerItem);

}  // namespace caffe
