#include "layers/vision/pooling_layer.hpp"

#include <climits>

#include "base/check.hpp"
#include "framework/lowering.hpp"
#include "framework/registry.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/spatial/windows.hpp"
#include "layers/vision/pooling_method.hpp"
#include "layers/vision/pooling_options.hpp"

namespace caffe {
namespace {

// Rounding up lets the last window overhang. With `trims`, it may not start in the padding.
int64_t WindowCount(const kernels::PoolingAxis& axis, bool round_up, bool trims) {
  const int64_t room =
      axis.input + axis.pad + axis.end_pad - axis.kernel + (round_up ? axis.stride - 1 : 0);
  const int64_t count = room < 0 ? 0 : room / axis.stride + 1;
  return trims && axis.Start(count - 1) >= axis.input ? count - 1 : count;
}

graph::Value PooledOverAnyAxes(graph::Value x, PoolingParameter::PoolMethod method,
                               const PoolingAxes& axes) {
  kernels::Windows windows;
  for (const kernels::PoolingAxis& axis : axes) {
    windows.push_back({axis.input, axis.output, axis.kernel, axis.stride, /*dilation=*/1, axis.pad,
                       axis.end_pad});
  }
  return method == PoolingParameter::MAX ? graph::WindowMax(x, windows)
                                         : graph::WindowMean(x, windows, axes[0].counts_pad);
}

}  // namespace

template <typename Dtype>
void PoolingLayer<Dtype>::Lower(Lowering& g) {
  const PoolingParameter& param = this->layer_param_.pooling_param();
  const Shape input = g.bottom(0).shape();
  DOPPIO_REQUIRE(input.rank() >= 3 && input.count(2) <= INT_MAX,
                 "its bottom must be N x C and then spatial axes, such as H x W, not {}.", input);
  PoolingAxes axes = PoolingAxesOf(param, input.Sub(2));
  const bool trims = IsPadded(axes) && !keeps_window_in_padding();
  for (kernels::PoolingAxis& axis : axes) {
    axis.output = WindowCount(axis, RoundsUp(param), trims);
    DOPPIO_REQUIRE(
        axis.output >= 1,
        "its input of {} is too small for a kernel of {}: the output size would be below 1.",
        input.Sub(2), Each(axes, &kernels::PoolingAxis::kernel));
  }
  if (axes.size() != 2) {
    DOPPIO_REQUIRE(g.top_count() == 1 && method() != PoolingParameter::STOCHASTIC,
                   "a mask and STOCHASTIC pooling are for images, N x C x H x W, not {}.", input);
    g.set_top(0, PooledOverAnyAxes(g.bottom(0), method(), axes));
    return;
  }
  const PoolingMethod pooling = {method(), this->phase_, [this] { return this->random().Fork(); }};
  const graph::Pooled pooled = pooling.Pool(g, {axes[0], axes[1]});
  g.set_top(0, pooled.value);
  if (g.top_count() > 1) {
    g.set_top(1, graph::Cast(pooled.choice, g.real_type()));
  }
}

DOPPIO_LAYER(Pooling, kTuned, LayerKind::kReduction);
DOPPIO_KIND_IF(Pooling, kSelection, layer.pooling_param().pool() == PoolingParameter::MAX);
DOPPIO_KIND_IF(Pooling, kPerItem, layer.pooling_param().pool() != PoolingParameter::STOCHASTIC);

}  // namespace caffe
