#include "base/check.hpp"
#include "exchange/export/int8.hpp"
#include "exchange/export/layer_view.hpp"
#include "layers/vision/convolution_options.hpp"

namespace caffe::to_onnx {
namespace {

bool IsTransposed(const LayerView& layer) {
  return layer.param.type() == "Deconvolution" || layer.param.type() == "Deconvolution3D";
}

// In Caffe, a kernel that overhangs the padded input by less than a stride still gives one output.
// The padding for that suits only the one size.
Shape EndPads(const kernels::ConvolutionGeometry& geometry, const LayerView& layer, int first) {
  Shape pads = geometry.PadAfter();
  for (int axis = 0; axis < pads.rank(); ++axis) {
    const int64_t present = layer.present[first + axis];
    if (present != kFree && geometry.Span(axis) > present + geometry.pad[axis] + pads[axis]) {
      pads[axis] = geometry.Span(axis) - layer.x().Fixed(first + axis) - geometry.pad[axis];
    }
  }
  return pads;
}

// Applies Conv or ConvTranspose to each bottom.
Names Convolved(const char* type, const LayerView& layer, const ProductWriter& operands,
                const Names& filters, int64_t groups, GraphWriter& graph) {
  const ConvolutionParameter& param = layer.param.convolution_param();
  const int axis = layer.x().shape.Axis(param.axis());
  const Shape input = layer.x().shape.Sub(axis + 1);
  const kernels::ConvolutionGeometry geometry = GeometryOf(param, input);
  // With a stride, SAME's padding depends on the size.
  if (param.pad_type() == 1 && geometry.stride.count() > 1 && layer.x().Merged(axis + 1) == kFree) {
    throw NeedsFixedSize();
  }
  const Shape end_pads =
      IsTransposed(layer) ? geometry.PadAfter() : EndPads(geometry, layer, axis + 1);
  const Attributes attributes = {{"kernel_shape", geometry.kernel},
                                 {"strides", geometry.stride},
                                 {"pads", Shape(geometry.pad).Append(end_pads)},
                                 {"dilations", geometry.dilation},
                                 {"group", groups}};
  Names tops;
  for (const Value& x : layer.bottoms) {
    const int64_t batch = x.Merged(0, axis);
    Names inputs = {operands.Input(graph.ReplaceAxes(x, 0, axis, {batch}).name)};
    inputs.insert(inputs.end(), filters.begin(), filters.end());
    const Value y = {graph.Op(type, inputs, attributes),
                     Shape{batch}.Append(layer.tops[0].Sub(axis))};
    tops.push_back(graph.ReplaceAxes(y, 0, 1, x.shape.Sub(0, axis)).name);
  }
  return tops;
}

Names ExportConvolution(const LayerView& layer, GraphWriter& graph) {
  DOPPIO_REQUIRE(layer.weight(0).rank() > 2, "ONNX has no convolution without a spatial axis.");
  const ProductWriter operands(layer, &graph);
  Names filters = {operands.Weights()};
  if (layer.weight_count() == 2) {
    filters.push_back(operands.Bias());
  }
  return Convolved(IsTransposed(layer) ? "ConvTranspose" : "Conv", layer, operands, filters,
                   layer.param.convolution_param().group(), graph);
}

// A convolution of each channel, with one filter to pick each position of the patch.
Names ExportIm2col(const LayerView& layer, GraphWriter& graph) {
  const ConvolutionParameter& param = layer.param.convolution_param();
  const int axis = layer.x().shape.Axis(param.axis());
  const int64_t channels = layer.x().Fixed(axis);
  const Shape kernel = GeometryOf(param, layer.x().shape.Sub(axis + 1)).kernel;
  const int64_t patch = kernel.count();
  const Tensor picks = Tensor::Full({channels, patch * patch}, ElementType::kFloat32, 0);
  picks.Every(1, 0, patch + 1, patch).Fill(1);
  const Tensor filters = picks.Reshape(Shape{channels * patch, 1}.Append(kernel));
  return Convolved("Conv", layer, ProductWriter(layer, &graph), {graph.Constant(filters)}, channels,
                   graph);
}

const ExporterRegistration kConvolutionExporters({
    {"Convolution", ExportConvolution},
    {"Convolution3D", ExportConvolution},
    {"ConvolutionDepthwise", ExportConvolution},
    {"Deconvolution", ExportConvolution},
    {"Deconvolution3D", ExportConvolution},
    {"DepthwiseConvolution", ExportConvolution},
    {"Im2col", ExportIm2col},
});

}  // namespace
}  // namespace caffe::to_onnx
