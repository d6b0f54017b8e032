#include "exchange/axes.hpp"
#include "exchange/export/int8.hpp"
#include "exchange/export/layer_view.hpp"

namespace caffe::to_onnx {
namespace {

// Caffe lines an operand up with x from `axis` on, and ONNX from the last axis back.
int AxesAfter(const Value& x, int axis, int operand_rank) {
  return operand_rank == 0 ? 0 : x.rank() - x.shape.Axis(axis) - operand_rank;
}

Name AlignedBottom(const Value& operand, const Value& x, int axis, GraphWriter& graph) {
  const int rank = operand.rank();
  return graph.Unsqueeze(operand.name, AxesBetween(rank, rank + AxesAfter(x, axis, rank)));
}

Name AlignedWeight(const LayerView& layer, int index, int axis, const char* role,
                   GraphWriter& graph) {
  const Tensor weight = layer.weight(index);
  const Shape ones = Shape::Filled(AxesAfter(layer.x(), axis, weight.rank()), 1);
  return layer.WeightAs(index, Shape(weight.shape()).Append(ones), role, graph);
}

Names ExportScale(const LayerView& layer, GraphWriter& graph) {
  const ScaleParameter& param = layer.param.scale_param();
  const Name factor = layer.bottoms.size() == 2
                          ? AlignedBottom(layer.bottoms[1], layer.x(), param.axis(), graph)
                          : AlignedWeight(layer, 0, param.axis(), "scale", graph);
  const Name y = graph.Op("Mul", {layer.x().name, factor});
  if (!param.bias_term()) {
    return {y};
  }
  const Name bias = AlignedWeight(layer, layer.weight_count() - 1, param.axis(), "bias", graph);
  return {graph.Op("Add", {y, bias})};
}

Names ExportBias(const LayerView& layer, GraphWriter& graph) {
  const int axis = layer.param.bias_param().axis();
  const Name bias = layer.bottoms.size() == 2
                        ? AlignedBottom(layer.bottoms[1], layer.x(), axis, graph)
                        : AlignedWeight(layer, 0, axis, "bias", graph);
  return {graph.Op("Add", {layer.x().name, bias})};
}

Names ExportAxpy(const LayerView& layer, GraphWriter& graph) {
  const Value& x = layer.bottoms[1];
  const Name product = graph.Op("Mul", {x.name, AlignedBottom(layer.bottoms[0], x, 0, graph)});
  return {graph.Op("Add", {product, layer.bottoms[2].name})};
}

Names ExportEltwise(const LayerView& layer, GraphWriter& graph) {
  const EltwiseParameter& param = layer.param.eltwise_param();
  const bool sum = param.operation() == EltwiseParameter::SUM;
  const char* const type = sum ? "Add" : param.operation() == EltwiseParameter::MAX ? "Max" : "Mul";
  const auto coefficient = [&](int i) {
    return sum && i < param.coeff_size() ? param.coeff(i) : 1;
  };
  Name y = graph.Affine(layer.x().name, coefficient(0), 0);
  for (size_t i = 1; i < layer.bottoms.size(); ++i) {
    const Name& term = layer.bottoms[i].name;
    y = coefficient(i) == -1 ? graph.Op("Sub", {y, term})
                             : graph.Op(type, {y, graph.Affine(term, coefficient(i), 0)});
  }
  return {y};
}

Names ExportEmbed(const LayerView& layer, GraphWriter& graph) {
  const Name indices = graph.Indices(layer.exact[0]);
  const Name vectors = graph.Op("Gather", {layer.Weight(0, "weight", graph), indices});
  return {layer.weight_count() == 1 ? vectors
                                    : graph.Op("Add", {vectors, layer.Weight(1, "bias", graph)})};
}

Names ExportInnerProduct(const LayerView& layer, GraphWriter& graph) {
  const InnerProductParameter& param = layer.param.inner_product_param();
  DOPPIO_REQUIRE(!param.normalize(),
                 "normalize is for training, and is not exported. Export the blob before it.");
  const Value& x = layer.x();
  const int axis = x.shape.Axis(param.axis());
  const ProductWriter operands(layer, &graph);
  const auto multiplied = [&](const Name& rows) {
    const Name y =
        graph.Op("MatMul", {operands.Input(rows),
                            param.transpose() ? operands.Weights() : operands.TransposedWeights()});
    return Names{param.bias_term() ? graph.Op("Add", {y, operands.RealBias()}) : y};
  };
  if (param.axis() != 1) {
    const int64_t inputs = layer.weight(0).size(param.transpose() ? 0 : 1);
    return multiplied(axis == x.rank() - 1 ? x.name
                                           : graph.ReplaceAxes(x, axis, x.rank(), {inputs}).name);
  }
  const Name rows = x.rank() == 2 ? x.name : graph.Op("Flatten", {x.name});
  if (param.transpose()) {
    return multiplied(rows);
  }
  Names inputs = {operands.Input(rows), operands.Weights()};
  if (param.bias_term()) {
    inputs.push_back(operands.Bias());
  }
  return {graph.Op("Gemm", inputs, {{"transB", 1}})};
}

Names ExportParameter(const LayerView& layer, GraphWriter& graph) {
  return {layer.Weight(0, "weight", graph)};
}

Names ExportReduction(const LayerView& layer, GraphWriter& graph) {
  const ReductionParameter& param = layer.param.reduction_param();
  Name x = layer.x().name;
  if (param.operation() == ReductionParameter::ASUM) {
    x = graph.Op("Abs", {x});
  } else if (param.operation() == ReductionParameter::SUMSQ) {
    x = graph.Op("Mul", {x, x});
  }
  const char* const type =
      param.operation() == ReductionParameter::MEAN ? "ReduceMean" : "ReduceSum";
  const Shape axes = AxesBetween(layer.tops[0].rank(), layer.x().rank());
  return {graph.Affine(graph.Reduce(type, x, axes, false), param.coeff(), 0)};
}

const ExporterRegistration kLinearExporters({
    {"Axpy", ExportAxpy},
    {"Bias", ExportBias},
    {"Eltwise", ExportEltwise},
    {"Embed", ExportEmbed},
    {"InnerProduct", ExportInnerProduct},
    {"Parameter", ExportParameter},
    {"Reduction", ExportReduction},
    {"Scale", ExportScale},
});

}  // namespace
}  // namespace caffe::to_onnx
