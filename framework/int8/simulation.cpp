#include "framework/int8/simulation.hpp"

#include <cmath>

#include "framework/int8/rounding.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/reducing/reductions.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/typed/arithmetic.hpp"
#include "graph/ops/typed/functions.hpp"

namespace caffe {
namespace {

graph::Value Magnitudes(graph::Value x) {
  return graph::Map(kernels::Elementwise(kernels::Elementwise::kAbs), graph::StopGradient(x));
}

// One for each filter.
graph::Value ScalesOfFilters(graph::Value weights, int filter_axis) {
  const graph::Value largest =
      graph::ReduceMax(graph::Flatten(Magnitudes(weights), 1), {1 - filter_axis});
  const graph::Value scales = largest / graph::Full(weights, {}, INT8_MAX);
  return graph::Reshape(graph::Clip(scales, kLeastWeightScale, INFINITY), {scales.count()});
}

}  // namespace

ProductOperands::ProductOperands(const LayerParameter& layer, const Lowering& g)
    : weights_(g.weight(0)), bias_(HasBiasTerm(layer) ? g.weight(1) : graph::Value()) {
  if (!layer.has_input_quantization()) {
    return;
  }
  input_ = InputQuantizationOf(layer);
  const int axis = FilterAxisOf(layer);
  graph::Value scales = ScalesOfFilters(weights_, axis);
  if (bias_.defined()) {
    const graph::Value reach = graph::Full(bias_, {}, input_.scales[0] * kMaxQuantizedBias);
    scales = graph::Maximum(scales, Magnitudes(bias_) / reach);
    const graph::Value steps = input_.scales[0] * scales;
    const graph::Value rounded = graph::Transform(kernels::Unary::kRound, bias_ / steps) * steps;
    bias_ = bias_ + graph::StopGradient(rounded - bias_);
  }
  scales = graph::Reshape(scales, Shape::Filled(weights_.rank(), 1).With(axis, scales.count()));
  weights_ = graph::FakeQuantize(weights_ / scales, 1, -INT8_MIN) * scales;
}

graph::Value ProductOperands::Input(graph::Value bottom) const {
  return input_.scales.empty()
             ? bottom
             : graph::FakeQuantize(bottom, input_.scales[0], input_.zero_points[0]);
}

}  // namespace caffe
