#include "exchange/axes.hpp"
#include "exchange/export/data_format.hpp"
#include "exchange/export/layer_view.hpp"
#include "layers/forks/synopsys/resize_layers.hpp"

namespace caffe::to_onnx {
namespace {

// Before opset 13, an input that Resize does not use must still be given.
Name UnusedInput(GraphWriter& graph) {
  return graph.opset() < 13 ? graph.Constant(Tensor::Empty({0}, ElementType::kFloat32)) : "";
}

Name WholeScales(int64_t down, int64_t across, GraphWriter& graph) {
  const Tensor scales = Tensor::FromVector<int64_t>({4}, {1, 1, down, across});
  return graph.Constant(scales.To(ElementType::kFloat32), "scales");
}

bool GrowsByWholeScales(const Shape& input, const Shape& output) {
  const auto is_whole = [&](int axis) {
    return input[axis] > 0 && output[axis] > 0 && output[axis] % input[axis] == 0;
  };
  return is_whole(2) && is_whole(3);
}

// The top's height and width, for the part `x` of the bottom that is kept.
Name InterpolatedSize(const LayerView& layer, const Value& x, GraphWriter& graph) {
  const InterpParameter& param = layer.param.interp_param();
  if (layer.bottoms.size() == 2) {
    return graph.Sizes(layer.exact[1], 2, 4);
  }
  const bool by_factors = param.zoom_factor() != 1 || param.shrink_factor() != 1 ||
                          (param.height() == 0 && param.width() == 0);
  if (!by_factors || x.Merged(2) != kFree) {
    return graph.Integers(layer.tops[0].Sub(2));
  }
  Name steps = graph.Op("Sub", {graph.Sizes(x, 2, 4), graph.Integer(1)});
  steps = graph.Op("Div", {steps, graph.Integer(param.shrink_factor())});
  steps = graph.Op("Mul", {steps, graph.Integer(param.zoom_factor())});
  return graph.Op("Add", {steps, graph.Integer(1)});
}

Names ExportInterp(const LayerView& layer, GraphWriter& graph) {
  const InterpParameter& param = layer.param.interp_param();
  const Shape& output = layer.tops[0];
  Value x = layer.x();
  if (param.pad_beg() != 0 || param.pad_end() != 0) {
    x.name = graph.Slice(x.name, {2, 3}, Shape::Filled(2, -param.pad_beg()),
                         Shape::Filled(2, param.pad_end() == 0 ? kEnd : param.pad_end()));
    for (const int axis : {2, 3}) {
      x.shape[axis] += x.shape[axis] == kFree ? 0 : param.pad_beg() + param.pad_end();
    }
  }
  Names inputs = {x.name, UnusedInput(graph)};
  if (GrowsByWholeScales(x.shape, output)) {
    inputs.push_back(WholeScales(output[2] / x.shape[2], output[3] / x.shape[3], graph));
  } else {
    inputs.push_back(UnusedInput(graph));
    inputs.push_back(
        Value{"", output}.Merged(0) == kFree
            ? graph.Concat({graph.Sizes(x, 0, 2), InterpolatedSize(layer, x, graph)}, 0)
            : graph.Integers(output));
  }
  const char* const coordinates = param.align_corners() ? "align_corners" : "half_pixel";
  return {graph.Op("Resize", inputs,
                   {{"mode", "linear"}, {"coordinate_transformation_mode", coordinates}})};
}

int64_t UpsamplingScale(const UpsampleParameter& param, int axis) {
  if (!param.has_scale_h()) {
    return param.scale();
  }
  return axis == 2 ? param.scale_h() : param.scale_w();
}

// The top's height or width, as a scalar.
Name UpsampledSize(const LayerView& layer, int axis, GraphWriter& graph) {
  const UpsampleParameter& param = layer.param.upsample_param();
  if (param.has_upsample_h() || layer.x().shape[axis] != kFree) {
    return graph.Integer(layer.tops[0][axis]);
  }
  const Name scale = graph.Integer(UpsamplingScale(param, axis));
  const Name scaled = graph.Op("Mul", {graph.Size(layer.x(), axis), scale});
  const bool is_cut = axis == 2 ? param.pad_out_h() : param.pad_out_w();
  return is_cut ? graph.Op("Sub", {scaled, graph.Integer(1)}) : scaled;
}

// Zeros, but for each pixel of x at the position that the mask gives.
Name Unpooled(const LayerView& layer, GraphWriter& graph) {
  const Shape plane = {layer.x().Merged(2)};
  const Name x = graph.ReplaceAxes(layer.x(), 2, 4, plane).name;
  const Name mask = graph.Indices(graph.ReplaceAxes(layer.exact[1], 2, 4, plane));
  const Name planes = graph.Sizes(layer.x(), 0, 2);
  const Name height = graph.Unsqueeze(UpsampledSize(layer, 2, graph), {0});
  const Name width = graph.Unsqueeze(UpsampledSize(layer, 3, graph), {0});
  const Name zeros =
      graph.Op("ConstantOfShape", {graph.Concat({planes, graph.Op("Mul", {height, width})}, 0)});
  const Name placed = graph.Op("ScatterElements", {zeros, mask, x}, {{"axis", 2}});
  return graph.Op("Reshape", {placed, graph.Concat({planes, height, width}, 0)});
}

Name NearestByScales(const Name& x, int64_t down, int64_t across, GraphWriter& graph) {
  return graph.Op("Resize", {x, UnusedInput(graph), WholeScales(down, across, graph)},
                  {{"mode", "nearest"},
                   {"coordinate_transformation_mode", "asymmetric"},
                   {"nearest_mode", "floor"}});
}

// To the height and the width in `size`.
Name Bilinear(const Value& x, const Name& size, const char* coordinates, GraphWriter& graph) {
  const Name shape = graph.Concat({graph.Sizes(x, 0, 2), size}, 0);
  return graph.Op("Resize", {x.name, UnusedInput(graph), UnusedInput(graph), shape},
                  {{"mode", "linear"}, {"coordinate_transformation_mode", coordinates}});
}

Names ExportUpsample(const LayerView& layer, GraphWriter& graph) {
  const UpsampleParameter& param = layer.param.upsample_param();
  const Value& x = layer.x();
  const Shape& output = layer.tops[0];
  if (layer.bottoms.size() == 2) {
    return {Unpooled(layer, graph)};
  }
  if (param.mode() == UpsampleParameter::BILINEAR) {
    const Names size = {graph.Unsqueeze(UpsampledSize(layer, 2, graph), {0}),
                        graph.Unsqueeze(UpsampledSize(layer, 3, graph), {0})};
    return {Bilinear(x, graph.Concat(size, 0), "align_corners", graph)};
  }
  if (!param.has_upsample_h() && !param.pad_out_h() && !param.pad_out_w()) {
    return {NearestByScales(x.name, UpsamplingScale(param, 2), UpsamplingScale(param, 3), graph)};
  }
  if (GrowsByWholeScales(x.shape, output)) {
    return {NearestByScales(x.name, output[2] / x.shape[2], output[3] / x.shape[3], graph)};
  }
  // Resize would work its positions out in floating point, and pick other pixels at exact ties.
  Name y = x.name;
  for (const int axis : {2, 3}) {
    Name positions;
    if (x.shape[axis] != kFree) {
      positions = graph.Integers(NearestPositions(x.shape[axis], output[axis]));
    } else {
      const Name count = UpsampledSize(layer, axis, graph);
      const Name scaled = graph.Op("Mul", {graph.Range(count), graph.Size(x, axis)});
      positions = graph.Op("Div", {scaled, count});
    }
    y = graph.Op("Gather", {y, positions}, {{"axis", axis}});
  }
  return {y};
}

Names ExportUpsampleDarknet(const LayerView& layer, GraphWriter& graph) {
  const int stride = layer.param.upsample_darknet_param().stride();
  return {NearestByScales(layer.x().name, stride, stride, graph)};
}

Names ExportResizeBilinear(const LayerView& layer, GraphWriter& graph) {
  const ResizeBilinearParameter& param = layer.param.resize_bilinear_param();
  const char* coordinates = "asymmetric";
  if (param.align_corners()) {
    coordinates = "align_corners";
  } else if (param.half_pixel_centers()) {
    coordinates = "half_pixel";
  } else if (param.pytorch_half_pixel()) {
    coordinates = "pytorch_half_pixel";
  }
  const int rows = param.data_format() == "NHWC" ? 1 : 2;
  const Value top = {"", layer.tops[0]};
  const Name size = graph.Integers(Shape{top.Fixed(rows), top.Fixed(rows + 1)});
  const auto resized = [&](const Value& x) { return Bilinear(x, size, coordinates, graph); };
  return {OnImages(param.data_format(), layer.x(), resized, graph)};
}

Names ExportResizeNearestNeighbor(const LayerView& layer, GraphWriter& graph) {
  const ResizeNearestNeighborParameter& param = layer.param.resize_nearest_neighbor_param();
  const int rows = param.data_format() == "NHWC" ? 1 : 2;
  Name y = layer.x().name;
  for (const int axis : {rows, rows + 1}) {
    const auto positions = NearestNeighbors(param, layer.x().Fixed(axis), layer.tops[0][axis]);
    y = graph.Op("Gather", {y, graph.Integers(positions)}, {{"axis", axis}});
  }
  return {y};
}

const ExporterRegistration kResamplingExporters({
    {"Interp", ExportInterp},
    {"ResizeBilinear", ExportResizeBilinear},
    {"ResizeNearestNeighbor", ExportResizeNearestNeighbor},
    {"Upsample", ExportUpsample},
    {"UpsampleDarknet", ExportUpsampleDarknet},
});

}  // namespace
}  // namespace caffe::to_onnx
