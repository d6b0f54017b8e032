#include "exchange/export/int8.hpp"

#include <algorithm>
#include <cmath>

#include "framework/layer_kinds.hpp"

namespace caffe::to_onnx {
namespace {

constexpr int kScalesAlongAnAxis = 13;  // The opset.

bool IsSameButForLastBits(float a, float b) { return std::abs(a - b) <= 1e-6 * std::abs(a); }

// Undefined unless the bias is a whole number of each step.
Tensor InWholeSteps(const Tensor& bias, const std::vector<float>& steps) {
  const std::vector<float> terms = bias.ToVector<float>();
  for (size_t k = 0; k < terms.size(); ++k) {
    const float count = terms[k] / steps[k];
    if (!std::isnormal(steps[k]) || !(std::abs(count) < 1.5 * kMaxQuantizedBias) ||
        !IsSameButForLastBits(count, std::rint(count))) {
      return {};
    }
  }
  return bias.Quantize(ElementType::kInt32, {steps, {}, 0});
}

// An import leaves a depthwise layer in float32, on the values of its integers. If it were written
// so, ONNX Runtime would quantise those again in a way of its own. This finds the integers.
std::optional<Int8Layer> RecoveredInt8Form(const LayerView& layer, const Quantization& input) {
  const Tensor weights = layer.weight(0);
  const std::vector<float> exact = weights.ToVector<float>();
  if (!std::all_of(exact.begin(), exact.end(), [](float w) { return std::isfinite(w); })) {
    return std::nullopt;
  }
  for (const Quantization& scales :
       {FitQuantization(weights, ElementType::kInt8),
        FitQuantization(weights, ElementType::kInt8, FilterAxisOf(layer.param))}) {
    const Tensor integers = weights.Quantize(ElementType::kInt8, scales);
    const std::vector<float> rounded = integers.ToVector<float>();
    if (std::equal(exact.begin(), exact.end(), rounded.begin(), IsSameButForLastBits)) {
      return Int8Layer{input, integers, layer.weight_count() > 1 ? layer.weight(1) : Tensor()};
    }
  }
  return std::nullopt;
}

}  // namespace

ProductWriter::ProductWriter(const LayerView& layer, GraphWriter* graph)
    : layer_(layer), graph_(*graph), int8_(Int8FormOf(layer.layer)) {
  if (int8_) {
    graph_.RequireOpset(kScalesAlongAnAxis, "int8");
  } else if (graph_.opset() >= kScalesAlongAnAxis && layer.bottoms.size() == 1 &&
             IsKind(layer.param, LayerKind::kQuantizable)) {
    const std::optional<Quantization> input = graph_.RoundingOf(layer.x().name);
    int8_ = input ? RecoveredInt8Form(layer, *input) : std::nullopt;
  }
}

Name ProductWriter::Input(const Name& x) const {
  return int8_ ? graph_.FakeQuantize(x, int8_->input.scales[0], int8_->input.zero_points[0]) : x;
}

Name ProductWriter::Weights() const {
  return int8_ ? Dequantized(int8_->weights, 0, "weight") : layer_.Weight(0, "weight", graph_);
}

Name ProductWriter::TransposedWeights() const {
  return int8_ ? Dequantized(int8_->weights.Transposed(), 0, "weight")
               : layer_.TransposedWeight(0, graph_);
}

Name ProductWriter::Bias() const {
  const Tensor steps =
      int8_ ? InWholeSteps(int8_->bias, int8_->AccumulatorScales(int8_->bias.count())) : Tensor();
  return steps.defined() ? Dequantized(steps, 1, "bias") : RealBias();
}

Name ProductWriter::RealBias() const {
  return int8_ && layer_.param.has_input_quantization() ? graph_.Constant(int8_->bias, "bias")
                                                        : layer_.Weight(1, "bias", graph_);
}

Name ProductWriter::Dequantized(const Tensor& integers, int index, const char* role) const {
  const Quantization& given = *integers.quantization();
  const Shape shape = given.scales.size() == 1 ? Shape() : Shape{integers.size(given.axis)};
  const Name name = layer_.weights.NameOfIntegers(*layer_.layer.blobs()[index], role, graph_);
  return graph_.Op("DequantizeLinear",
                   {graph_.NamedConstant(integers.WithoutQuantization(), name),
                    graph_.Constant(Tensor::FromVector(shape, given.scales), "scale"),
                    graph_.Constant(Tensor::Full(shape, integers.type(), 0), "zero_point")},
                   {{"axis", given.axis}});
}

}  // namespace caffe::to_onnx
