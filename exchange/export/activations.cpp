#include <cmath>

#include "base/check.hpp"
#include "exchange/export/layer_view.hpp"
#include "layers/activation/relu_bounds.hpp"

namespace caffe::to_onnx {
namespace {

// In a `base` option, -1 stands for e.
double NaturalLogOf(float base) { return base == -1 ? 1 : std::log(double{base}); }

Names ExportAbsVal(const LayerView& layer, GraphWriter& graph) {
  return {graph.Op("Abs", {layer.x().name})};
}

Names ExportBnll(const LayerView& layer, GraphWriter& graph) {
  return {graph.Op("Softplus", {layer.x().name})};
}

Names ExportClip(const LayerView& layer, GraphWriter& graph) {
  const ClipParameter& param = layer.param.clip_param();
  return {graph.Op("Clip", {layer.x().name, graph.Scalar(param.min()), graph.Scalar(param.max())})};
}

Names ExportDropout(const LayerView& layer, GraphWriter& graph) {
  const DropoutParameter& param = layer.param.dropout_param();
  DOPPIO_REQUIRE(layer.param.phase() == TEST && !param.sample_weights_test(),
                 "it drops values at random. Export the TEST phase, without sample_weights_test.");
  return {graph.Affine(layer.x().name, param.scale_train() ? 1 : 1 - param.dropout_ratio(), 0)};
}

Names ExportElu(const LayerView& layer, GraphWriter& graph) {
  return {graph.Op("Elu", {layer.x().name}, {{"alpha", layer.param.elu_param().alpha()}})};
}

Names ExportExp(const LayerView& layer, GraphWriter& graph) {
  const ExpParameter& param = layer.param.exp_param();
  const double log = NaturalLogOf(param.base());
  return {
      graph.Op("Exp", {graph.Affine(layer.x().name, log * param.scale(), log * param.shift())})};
}

Names ExportLog(const LayerView& layer, GraphWriter& graph) {
  const LogParameter& param = layer.param.log_param();
  const Name natural =
      graph.Op("Log", {graph.Affine(layer.x().name, param.scale(), param.shift())});
  return {graph.Affine(natural, 1 / NaturalLogOf(param.base()), 0)};
}

Names ExportMish(const LayerView& layer, GraphWriter& graph) {
  const Name& x = layer.x().name;
  return {graph.Op("Mul", {x, graph.Op("Tanh", {graph.Op("Softplus", {x})})})};
}

Names ExportPower(const LayerView& layer, GraphWriter& graph) {
  const PowerParameter& param = layer.param.power_param();
  const Name base = graph.Affine(layer.x().name, param.scale(), param.shift());
  return {param.power() == 1 ? base : graph.Op("Pow", {base, graph.Scalar(param.power())})};
}

Names ExportPrelu(const LayerView& layer, GraphWriter& graph) {
  const Shape shape = Shape::Filled(layer.x().rank() - 1, 1).With(0, layer.weight(0).count());
  return {graph.Op("PRelu", {layer.x().name, layer.WeightAs(0, shape, "slope", graph)})};
}

Names ExportRelu(const LayerView& layer, GraphWriter& graph) {
  const float slope = layer.param.relu_param().negative_slope();
  const std::optional<ReluBounds> bounds = BoundsOf(layer.param.relu_param());
  Name y = layer.x().name;
  if (slope != 0) {
    y = graph.Op("LeakyRelu", {y}, {{"alpha", slope}});
  } else if (!bounds) {
    y = graph.Op("Relu", {y});
  }
  return {bounds ? graph.Op("Clip", {y, graph.Scalar(bounds->low), graph.Scalar(bounds->high)})
                 : y};
}

Names ExportRelu6(const LayerView& layer, GraphWriter& graph) {
  return {graph.Op("Clip", {layer.x().name, graph.Scalar(0), graph.Scalar(6)})};
}

Names ExportSigmoid(const LayerView& layer, GraphWriter& graph) {
  return {graph.Op("Sigmoid", {layer.x().name})};
}

Names ExportSwish(const LayerView& layer, GraphWriter& graph) {
  const Name& x = layer.x().name;
  const Name gate = graph.Op("Sigmoid", {graph.Affine(x, layer.param.swish_param().beta(), 0)});
  return {graph.Op("Mul", {x, gate})};
}

Names ExportTanh(const LayerView& layer, GraphWriter& graph) {
  return {graph.Op("Tanh", {layer.x().name})};
}

Names ExportThreshold(const LayerView& layer, GraphWriter& graph) {
  const Name threshold = graph.Scalar(layer.param.threshold_param().threshold());
  return {graph.Cast(graph.Op("Greater", {layer.x().name, threshold}))};
}

const ExporterRegistration kActivationExporters({
    {"AbsVal", ExportAbsVal},
    {"BNLL", ExportBnll},
    {"Clip", ExportClip},
    {"Dropout", ExportDropout},
    {"ELU", ExportElu},
    {"Exp", ExportExp},
    {"Log", ExportLog},
    {"Mish", ExportMish},
    {"Power", ExportPower},
    {"PReLU", ExportPrelu},
    {"ReLU", ExportRelu},
    {"ReLU6", ExportRelu6},
    {"Sigmoid", ExportSigmoid},
    {"Swish", ExportSwish},
    {"TanH", ExportTanh},
    {"Threshold", ExportThreshold},
});

}  // namespace
}  // namespace caffe::to_onnx
