#include "exchange/import/idioms/quantization.hpp"

#include <algorithm>
#include <optional>

#include "exchange/import/idioms/idioms.hpp"
#include "exchange/import/idioms/roundings.hpp"
#include "exchange/import/simplifying.hpp"
#include "exchange/import/writing/caffe_layers.hpp"
#include "framework/int8/rounding.hpp"
#include "framework/layer_kinds.hpp"

namespace caffe::from_onnx {
namespace {

void JoinPairs(const Outlines& outlines, Model* model) {
  const GraphIndex graph(*model, outlines);
  for (Node& node : *model->graph.mutable_node()) {
    const std::optional<Quantization> rounding = RoundingOf(node.output(0), graph);
    const Node* const first = graph.MakerOf(InputOf(node, 0), "QuantizeLinear");
    if (rounding && first != nullptr && ByteQuantizationOf(*first, graph) == rounding) {
      node = StandInFor(node, "FakeQuantize", {first->input(0)});
      SetAttribute("scale", &node)->set_f(rounding->scales[0]);
      SetAttribute("zero_point", &node)->set_i(rounding->zero_points[0]);
    }
  }
}

// The same numbers as the int8 kernels take them; undefined if they cannot.
Tensor AsInt8Filters(const Tensor& weights, int filter_axis) {
  const Quantization& given = *weights.quantization();
  if (SizeOf(weights.type()) != 1 || (given.scales.size() > 1 && given.axis != filter_axis)) {
    return {};
  }
  const Tensor filters =
      weights.Dequantize().Quantize(ElementType::kInt32, {given.scales, {}, filter_axis});
  const auto* const first = filters.data<int32_t>();
  return std::all_of(first, first + filters.count(), [](int w) { return std::abs(w) <= INT8_MAX; })
             ? filters.WithoutQuantization()
                   .To(ElementType::kInt8)
                   .WithQuantization(*filters.quantization())
             : Tensor();
}

// Puts a new constant in the place of an input that a DequantizeLinear makes from one.
void GiveConstant(const Tensor& value, int input, const GraphIndex& graph, Node* node,
                  Outlines* outlines, Model* model) {
  Name name = graph.MakerOf(node->input(input))->input(0);
  if (const size_t suffix = name.rfind("_quantized"); suffix != Name::npos && suffix > 0) {
    name.erase(suffix);
  }
  name = model->names.Take(name);
  model->constants[name] = {value, /*is_initializer=*/true};
  (*outlines)[name] = {ShapeKnowledge::kShape, value.shape(), ElementType::kFloat32};
  node->set_input(input, name);
}

// The weights stay integers if the node becomes an int8 layer.
void TakeWeights(const Quantization& input, const GraphIndex& graph, Node* node, Outlines* outlines,
                 Model* model) {
  const Tensor weights = QuantizedConstantOf(InputOf(*node, 1), graph);
  if (!weights.defined()) {
    return;
  }
  if (const Tensor bias = QuantizedConstantOf(InputOf(*node, 2), graph); bias.defined()) {
    GiveConstant(bias.Dequantize(), 2, graph, node, outlines, model);
  }
  GiveConstant(weights.Dequantize(), 1, graph, node, outlines, model);
  const Drafts drafts = CaffeLayersFor({*node, *model, *outlines});
  if (drafts.empty() || !IsKind(drafts[0].layer, LayerKind::kQuantizable)) {
    return;
  }
  const int axis = FilterAxisOf(drafts[0].layer);
  if (!GainsFromInt8(weights.size(1 - axis), drafts[0].layer.convolution_param().group())) {
    return;
  }
  if (const Tensor filters = AsInt8Filters(weights, axis); filters.defined()) {
    model->constants.at(node->input(1)).value = filters;
    model->input_quantization[node->input(1)] = input;
  }
}

bool CannotBeNegative(const Name& value, const GraphIndex& graph) {
  const Node* maker = graph.MakerOf(value);
  while (maker != nullptr &&
         IsOneOf(OpOf(*maker), {"AveragePool", "Dropout", "Flatten", "GlobalAveragePool", "MaxPool",
                                "ReduceMean", "Reshape", "Squeeze", "Transpose"})) {
    maker = graph.MakerOf(maker->input(0));
  }
  if (maker == nullptr) {
    return false;
  }
  if (OpOf(*maker) == "Clip") {
    return graph.Number(InputOf(*maker, 1)).value_or(-1) >= 0;
  }
  if (OpOf(*maker) == "FakeQuantize") {
    return AttributesOf(*maker).Int("zero_point") == 0;
  }
  return OpOf(*maker) == "Relu";
}

// Quantisers leave out a Relu or a Clip whose work the rounding does. An int8 layer does not round
// where it goes back to float32, so that work needs a node.
bool MayHideAnActivation(const Node& pair, const GraphIndex& graph) {
  const Node* const maker = graph.MakerOf(pair.input(0));
  if (maker == nullptr) {
    return false;
  }
  return AttributesOf(pair).Int("zero_point") == 0 ? !CannotBeNegative(pair.input(0), graph)
                                                   : IsOneOf(OpOf(*maker), {"Add", "Conv", "Gemm"});
}

void DropPairsOfInt8Layers(Outlines* outlines, Model* model) {
  const GraphIndex graph(*model, *outlines);
  std::map<Name, int> int8_readers;
  for (const Node& node : model->graph.node()) {
    int8_readers[InputOf(node, 0)] +=
        static_cast<int>(model->input_quantization.count(InputOf(node, 1)));
  }
  Replacements dropped;
  for (Node& node : *model->graph.mutable_node()) {
    ReplaceReads(dropped, &node);
    const Name output = node.output(0);
    if (OpOf(node) != "FakeQuantize" || int8_readers[output] != graph.ReaderCount(output)) {
      continue;
    }
    if (!MayHideAnActivation(node, graph)) {
      dropped[output] = node.input(0);
      continue;
    }
    const Quantization rounding = *RoundingOf(output, graph);
    node = StandInFor(node, "Clip", {node.input(0)});
    for (const int level : {0, UINT8_MAX}) {
      const float end = static_cast<float>(level - rounding.zero_points[0]) * rounding.scales[0];
      const Tensor bound = Tensor::Full({}, ElementType::kFloat32, end);
      node.add_input(model->AddConstant(bound));
      (*outlines)[*node.input().rbegin()] = {ShapeKnowledge::kData, {}, bound.type(), bound};
    }
  }
}

}  // namespace

void RecognizeQuantization(Outlines* outlines, Model* model) {
  JoinPairs(*outlines, model);
  const GraphIndex graph(*model, *outlines);
  for (Node& node : *model->graph.mutable_node()) {
    const std::optional<Quantization> input = RoundingOf(InputOf(node, 0), graph);
    if (input && IsOneOf(OpOf(node), {"Conv", "ConvTranspose", "Gemm", "MatMul"})) {
      TakeWeights(*input, graph, &node, outlines, model);
    }
  }
  RemoveUnused(model);
  DropPairsOfInt8Layers(outlines, model);
  RemoveUnused(model);
}

}  // namespace caffe::from_onnx
