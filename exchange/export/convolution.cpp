#include <algorithm>

#include "base/check.hpp"
#include "exchange/export/layer_view.hpp"
#include "layers/vision/convolution_options.hpp"

namespace caffe::to_onnx {
namespace {

// With the axes before the channels as one.
Shape AsOneBatch(const Value& x, int axis) {
  return Shape{x.Merged(0, axis)}.Append(x.shape.Sub(axis));
}

// In Caffe, a kernel that overhangs the padded input by less than a stride still gives one output.
Shape EndPads(const kernels::ConvolutionGeometry& geometry, const Shape& input) {
  Shape pads = geometry.pad;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (input[axis] != kFree) {
      pads[axis] = std::max(pads[axis], geometry.Span(axis) - input[axis] - pads[axis]);
    }
  }
  return pads;
}

// Applies Conv or ConvTranspose to each bottom.
Names Convolved(const char* type, const LayerView& layer, const Names& filters, int64_t groups,
                GraphWriter& graph) {
  const ConvolutionParameter& param = layer.param.convolution_param();
  const int axis = layer.x().shape.Axis(param.axis());
  const Shape input = layer.x().shape.Sub(axis + 1);
  const kernels::ConvolutionGeometry geometry = GeometryOf(param, input.rank());
  const Shape end_pads =
      layer.param.type() == "Deconvolution" ? geometry.pad : EndPads(geometry, input);
  const Attributes attributes = {{"kernel_shape", geometry.kernel},
                                 {"strides", geometry.stride},
                                 {"pads", Shape(geometry.pad).Append(end_pads)},
                                 {"dilations", geometry.dilation},
                                 {"group", groups}};
  Names tops;
  for (const Value& x : layer.bottoms) {
    Names inputs = {graph.Reshape(x, AsOneBatch(x, axis)).name};
    inputs.insert(inputs.end(), filters.begin(), filters.end());
    const Value y = {graph.Op(type, inputs, attributes), AsOneBatch({"", layer.tops[0]}, axis)};
    tops.push_back(graph.Reshape(y, layer.tops[0]).name);
  }
  return tops;
}

Names ExportConvolution(const LayerView& layer, GraphWriter& graph) {
  DOPPIO_REQUIRE(layer.weight(0).rank() > 2, "ONNX has no convolution without a spatial axis.");
  Names filters = {graph.Constant(layer.weight(0), "weight")};
  if (layer.weight_count() == 2) {
    filters.push_back(graph.Constant(layer.weight(1), "bias"));
  }
  return Convolved(layer.param.type() == "Deconvolution" ? "ConvTranspose" : "Conv", layer, filters,
                   layer.param.convolution_param().group(), graph);
}

// A convolution of each channel, with one filter to pick each position of the patch.
Names ExportIm2col(const LayerView& layer, GraphWriter& graph) {
  const ConvolutionParameter& param = layer.param.convolution_param();
  const int axis = layer.x().shape.Axis(param.axis());
  const int64_t channels = layer.x().Fixed(axis);
  const Shape kernel = GeometryOf(param, layer.x().rank() - axis - 1).kernel;
  const int64_t patch = kernel.count();
  const Tensor picks = Tensor::Full({channels, patch * patch}, ElementType::kFloat32, 0);
  picks.Every(1, 0, patch + 1, patch).Fill(1);
  const Tensor filters = picks.Reshape(Shape{channels * patch, 1}.Append(kernel));
  return Convolved("Conv", layer, {graph.Constant(filters)}, channels, graph);
}

const ExporterRegistration kConvolutionExporters({
    {"Convolution", ExportConvolution},
    {"ConvolutionDepthwise", ExportConvolution},
    {"Deconvolution", ExportConvolution},
    {"DepthwiseConvolution", ExportConvolution},
    {"Im2col", ExportIm2col},
});

}  // namespace
}  // namespace caffe::to_onnx
