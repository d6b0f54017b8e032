#include "exchange/axes.hpp"
#include "exchange/export/layer_view.hpp"

namespace caffe::to_onnx {
namespace {

// Before opset 13, an input that Resize does not use must still be given.
Name UnusedInput(GraphWriter& graph) {
  return graph.opset() < 13 ? graph.Constant(Tensor::Empty({0}, ElementType::kFloat32)) : "";
}

Name WholeScales(const Shape& input, const Shape& output, GraphWriter& graph) {
  const Tensor scales =
      Tensor::FromVector<int64_t>({4}, {1, 1, output[2] / input[2], output[3] / input[3]});
  return graph.Constant(scales.To(ElementType::kFloat32), "scales");
}

bool GrowsByWholeScales(const Shape& input, const Shape& output) {
  return output[2] % input[2] == 0 && output[3] % input[3] == 0;
}

Names ExportInterp(const LayerView& layer, GraphWriter& graph) {
  const InterpParameter& param = layer.param.interp_param();
  const Shape& output = layer.tops[0];
  Value x = layer.x();
  if (param.pad_beg() != 0 || param.pad_end() != 0) {
    const Shape starts = Shape::Filled(2, -param.pad_beg());
    const Shape ends = {x.Fixed(2) + param.pad_end(), x.Fixed(3) + param.pad_end()};
    x = {graph.Slice(x.name, {2, 3}, starts, ends),
         {x.shape[0], x.shape[1], ends[0] - starts[0], ends[1] - starts[1]}};
  }
  Names inputs = {x.name, UnusedInput(graph)};
  if (GrowsByWholeScales(x.shape, output)) {
    inputs.push_back(WholeScales(x.shape, output, graph));
  } else {
    inputs.push_back(UnusedInput(graph));
    inputs.push_back(x.Merged(0, 2) == kFree
                         ? graph.Concat({graph.Sizes(x, 0, 2), graph.Integers(output.Sub(2))}, 0)
                         : graph.Integers(output));
  }
  const char* const coordinates = param.align_corners() ? "align_corners" : "half_pixel";
  return {graph.Op("Resize", inputs,
                   {{"mode", "linear"}, {"coordinate_transformation_mode", coordinates}})};
}

// Zeros, but for each pixel of x at the position that the mask gives.
Name Unpooled(const LayerView& layer, GraphWriter& graph) {
  const Shape& output = layer.tops[0];
  const Shape planes = output.Sub(0, 2).Append(layer.x().Merged(2));
  const Value x = graph.Reshape(layer.x(), planes);
  const Name mask =
      graph.Cast(graph.Reshape(layer.bottoms[1], planes).name, onnx::TensorProto::INT64);
  const Name sizes =
      graph.Concat({graph.Sizes(x, 0, 2), graph.Integers(Shape{output.count(2)})}, 0);
  const Name placed = graph.Op("ScatterElements",
                               {graph.Op("ConstantOfShape", {sizes}), mask, x.name}, {{"axis", 2}});
  return graph.Reshape({placed, planes.With(2, output.count(2))}, output).name;
}

Names ExportUpsample(const LayerView& layer, GraphWriter& graph) {
  const Value& x = layer.x();
  const Shape& output = layer.tops[0];
  if (layer.bottoms.size() == 2) {
    return {Unpooled(layer, graph)};
  }
  if (GrowsByWholeScales(x.shape, output)) {
    return {graph.Op("Resize", {x.name, UnusedInput(graph), WholeScales(x.shape, output, graph)},
                     {{"mode", "nearest"},
                      {"coordinate_transformation_mode", "asymmetric"},
                      {"nearest_mode", "floor"}})};
  }
  // Resize would work its positions out in floating point, and pick other pixels at exact ties.
  Name y = x.name;
  for (const int axis : {2, 3}) {
    const Name positions = graph.Integers(NearestPositions(x.Fixed(axis), output[axis]));
    y = graph.Op("Gather", {y, positions}, {{"axis", axis}});
  }
  return {y};
}

const ExporterRegistration kResamplingExporters({
    {"Interp", ExportInterp},
    {"Upsample", ExportUpsample},
});

}  // namespace
}  // namespace caffe::to_onnx
