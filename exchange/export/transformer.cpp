// The layers of transformers, and their kin. Where the opset lacks an operator, they are spelled as
// PyTorch spells them, which runtimes know how to fuse.
#include <algorithm>
#include <cmath>

#include "exchange/attention_terms.hpp"
#include "exchange/axes.hpp"
#include "exchange/export/layer_view.hpp"

namespace caffe::to_onnx {
namespace {

Names ExportGelu(const LayerView& layer, GraphWriter& graph) {
  const Name& x = layer.x().name;
  const bool approximate = layer.param.gelu_param().approximate();
  if (graph.opset() >= 20) {
    return {graph.Op("Gelu", {x}, {{"approximate", approximate ? "tanh" : "none"}})};
  }
  Name curve;
  if (approximate) {
    const Name cube = graph.Op("Pow", {x, graph.Scalar(3)});
    const Name bent = graph.Op("Add", {x, graph.Affine(cube, 0.044715, 0)});
    curve = graph.Op("Tanh", {graph.Affine(bent, std::sqrt(2 / M_PI), 0)});
  } else {
    curve = graph.Op("Erf", {graph.Op("Div", {x, graph.Scalar(M_SQRT2)})});
  }
  return {graph.Affine(graph.Op("Mul", {x, graph.Affine(curve, 1, 1)}), 0.5, 0)};
}

Names ExportHardSwish(const LayerView& layer, GraphWriter& graph) {
  const Name& x = layer.x().name;
  if (graph.opset() >= 14) {
    return {graph.Op("HardSwish", {x})};
  }
  return {graph.Op("Mul", {x, graph.Op("HardSigmoid", {x}, {{"alpha", 1.0F / 6}})})};
}

// A norm's scale (0) or shift (1). One that it does not have changes nothing.
Name NormWeight(const LayerView& layer, int index, const Shape& shape, GraphWriter& graph) {
  const Tensor weight = index < layer.weight_count()
                            ? layer.weight(index).Reshape(shape)
                            : Tensor::Full(shape, ElementType::kFloat32, index == 0 ? 1 : 0);
  return graph.Constant(weight, index == 0 ? "scale" : "bias");
}

Name WithNormWeights(const LayerView& layer, const Name& y, const Shape& shape,
                     GraphWriter& graph) {
  if (layer.weight_count() == 0) {
    return y;
  }
  const Name scaled = graph.Op("Mul", {y, NormWeight(layer, 0, shape, graph)});
  return graph.Op("Add", {scaled, NormWeight(layer, 1, shape, graph)});
}

Names ExportLayerNorm(const LayerView& layer, GraphWriter& graph) {
  const LayerNormParameter& param = layer.param.layer_norm_param();
  const Value& x = layer.x();
  const int axis = x.shape.Axis(param.axis());
  const Shape shape = x.shape.Sub(axis);
  if (graph.opset() >= 17 && x.Merged(axis) != kFree) {
    const Name scale = NormWeight(layer, 0, shape, graph);
    return {graph.Op("LayerNormalization", {x.name, scale, NormWeight(layer, 1, shape, graph)},
                     {{"axis", axis - x.rank()}, {"epsilon", param.eps()}})};
  }
  const Shape axes = AxesBetween(axis - x.rank(), 0);
  const Name centred = graph.Op("Sub", {x.name, graph.Reduce("ReduceMean", x.name, axes, true)});
  const Name squares = graph.Op("Pow", {centred, graph.Scalar(2)});
  const Name variance = graph.Reduce("ReduceMean", squares, axes, true);
  const Name deviation = graph.Op("Sqrt", {graph.Affine(variance, 1, param.eps())});
  return {WithNormWeights(layer, graph.Op("Div", {centred, deviation}), shape, graph)};
}

Names ExportGroupNorm(const LayerView& layer, GraphWriter& graph) {
  const GroupNormParameter& param = layer.param.group_norm_param();
  const Value& x = layer.x();
  const Shape channels = {x.Fixed(1)};
  const int64_t groups = param.num_groups();
  if (graph.opset() >= 21) {
    const Name scale = NormWeight(layer, 0, channels, graph);
    return {graph.Op("GroupNormalization", {x.name, scale, NormWeight(layer, 1, channels, graph)},
                     {{"num_groups", groups}, {"epsilon", param.eps()}})};
  }
  const int64_t item = x.Merged(1);
  const Value rows = graph.Reshape(x, {x.shape[0], groups, item == kFree ? kFree : item / groups});
  const Name ones = graph.Constant(Tensor::Full({groups}, ElementType::kFloat32, 1));
  const Name zeros = graph.Constant(Tensor::Full({groups}, ElementType::kFloat32, 0));
  const Name standard =
      graph.Op("InstanceNormalization", {rows.name, ones, zeros}, {{"epsilon", param.eps()}});
  return {WithNormWeights(layer, graph.Reshape({standard, rows.shape}, x.shape).name,
                          Shape::Filled(x.rank() - 1, 1).With(0, channels[0]), graph)};
}

Names ExportMatMul(const LayerView& layer, GraphWriter& graph) {
  const auto factor = [&](const Value& x, bool transposed) {
    const int last = x.rank() - 1;
    const Shape order = AxesBetween(0, last - 1).Append({last, last - 1});
    return transposed ? graph.Op("Transpose", {x.name}, {{"perm", order}}) : x.name;
  };
  const MatMulParameter& param = layer.param.matmul_param();
  return {graph.Op("MatMul", {factor(layer.bottoms[0], param.transpose_a()),
                              factor(layer.bottoms[1], param.transpose_b())})};
}

// `weights` is a matrix, then perhaps its bias.
Name Projected(const Name& x, const std::vector<Tensor>& weights, GraphWriter& graph) {
  const Name y = graph.Op("MatMul", {x, graph.Constant(weights[0].Transposed(), "weight")});
  return weights.size() == 1 ? y : graph.Op("Add", {y, graph.Constant(weights[1], "bias")});
}

Names ExportAttention(const LayerView& layer, GraphWriter& graph) {
  const AttentionParameter& param = layer.param.attention_param();
  const auto projections = AttentionProjections(layer.layer);
  const int64_t heads = param.num_heads();
  const int64_t width = layer.x().shape[2] / heads;
  const auto by_head = [&](const Value& x) { return x.shape.With(2, heads).Append(width); };
  const auto split = [&](size_t index, const Shape& order) {
    const Value& x = layer.bottoms[std::min(index, layer.bottoms.size() - 1)];
    const Value y =
        graph.Reshape({Projected(x.name, projections[index], graph), x.shape}, by_head(x));
    return graph.Op("Transpose", {y.name}, {{"perm", order}});
  };
  const Shape heads_first = {0, 2, 1, 3};
  const Name queries = graph.Affine(split(0, heads_first), 1 / std::sqrt(width), 0);
  Name scores = graph.Op("MatMul", {queries, split(1, {0, 2, 3, 1})});
  if (param.causal()) {
    const Tensor mask = CausalMask(layer.x().Fixed(1), layer.bottoms.back().Fixed(1));
    scores = graph.Op("Add", {scores, graph.Constant(mask, "mask")});
  }
  const Name shares = graph.Op("Softmax", {scores}, {{"axis", 3}});
  const Name mixture = graph.Op("MatMul", {shares, split(2, heads_first)});
  const Value together = {graph.Op("Transpose", {mixture}, {{"perm", heads_first}}),
                          by_head(layer.x())};
  return {Projected(graph.Reshape(together, layer.x().shape).name, projections[3], graph)};
}

const ExporterRegistration kTransformerExporters({
    {"Attention", ExportAttention},
    {"GELU", ExportGelu},
    {"GroupNorm", ExportGroupNorm},
    {"HardSwish", ExportHardSwish},
    {"LayerNorm", ExportLayerNorm},
    {"MatMul", ExportMatMul},
});

}  // namespace
}  // namespace caffe::to_onnx
