#include "exchange/import/idioms/roundings.hpp"

#include <algorithm>
#include <cmath>

namespace caffe::from_onnx {
namespace {

// As the node has them, if they are constants, and it computes in float32 with no blocks.
std::optional<Quantization> ConstantScalesOf(const Node& node, const GraphIndex& graph) {
  const bool quantizes = OpOf(node) == "QuantizeLinear";
  const Constant* const scales = graph.model().FindConstant(InputOf(node, 1));
  const Constant* const zeros = graph.model().FindConstant(InputOf(node, 2));
  const Attributes attributes = AttributesOf(node);
  if (scales == nullptr || scales->trains || scales->value.type() != ElementType::kFloat32 ||
      (zeros == nullptr && !InputOf(node, 2).empty()) ||
      graph.outlines().at(quantizes ? node.input(0) : node.output(0)).type !=
          ElementType::kFloat32 ||
      attributes.Int("block_size", 0) != 0 || attributes.Int("precision", 0) != 0) {
    return std::nullopt;
  }
  Quantization given = {scales->value.ToVector<float>(), {}, 0};
  given.zero_points = zeros != nullptr ? zeros->value.ToVector<int32_t>()
                                       : std::vector<int32_t>(given.scales.size());
  given.axis = given.scales.size() == 1 ? 0 : static_cast<int>(attributes.Int("axis", 1));
  const ElementType type = graph.outlines().at(quantizes ? node.output(0) : node.input(0)).type;
  const auto is_usual = [](float scale) { return std::isnormal(scale) && scale > 0; };
  return !given.scales.empty() && given.zero_points.size() == given.scales.size() &&
                 (zeros == nullptr || zeros->value.type() == type) &&
                 std::all_of(given.scales.begin(), given.scales.end(), is_usual)
             ? std::optional(given)
             : std::nullopt;
}

bool IsByte(ElementType type) { return type == ElementType::kInt8 || type == ElementType::kUint8; }

}  // namespace

std::optional<Quantization> ByteQuantizationOf(const Node& node, const GraphIndex& graph) {
  const Name& integers = OpOf(node) == "QuantizeLinear" ? node.output(0) : node.input(0);
  const ElementType type = graph.outlines().at(integers).type;
  std::optional<Quantization> rounding = ConstantScalesOf(node, graph);
  if (!rounding || rounding->scales.size() != 1 || !IsByte(type)) {
    return std::nullopt;
  }
  rounding->zero_points[0] -= type == ElementType::kInt8 ? INT8_MIN : 0;
  return rounding;
}

std::optional<Quantization> RoundingOf(const Name& value, const GraphIndex& graph) {
  if (const Node* const pair = graph.MakerOf(value, "FakeQuantize")) {
    const Attributes attributes = AttributesOf(*pair);
    return Quantization{
        {attributes.Float("scale", 1)}, {static_cast<int32_t>(attributes.Int("zero_point", 0))}, 0};
  }
  const Node* const maker = graph.MakerOf(value, "DequantizeLinear");
  return maker != nullptr ? ByteQuantizationOf(*maker, graph) : std::nullopt;
}

Tensor QuantizedConstantOf(const Name& value, const GraphIndex& graph) {
  const Node* const maker = graph.MakerOf(value, "DequantizeLinear");
  const Constant* const integers =
      maker != nullptr ? graph.model().FindConstant(maker->input(0)) : nullptr;
  if (integers == nullptr || integers->value.count() == 0 ||
      !(IsByte(integers->value.type()) || integers->value.type() == ElementType::kInt32)) {
    return {};
  }
  const std::optional<Quantization> scales = ConstantScalesOf(*maker, graph);
  return scales ? integers->value.WithQuantization(*scales) : Tensor();
}

}  // namespace caffe::from_onnx
