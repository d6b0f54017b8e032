// Caffe rounds the number of windows up, drops a last one that starts in the padding, and divides
// an average by the part of the window that does not overhang the padding. Runtimes disagree on
// what ONNX's ceil_mode means at those edges, so it is never used: the overhang becomes padding.
#include "kernels/pooling.hpp"

#include <algorithm>
#include <cfloat>

#include "base/check.hpp"
#include "exchange/export/layer_view.hpp"

namespace caffe::to_onnx {
namespace {

using kernels::PoolingAxis;
using kernels::PoolingGeometry;

// The padding at the end with which rounding down gives Caffe's number of windows.
int64_t EndPad(const PoolingAxis& axis) {
  const int64_t least = (axis.output - 1) * axis.stride + axis.kernel - axis.input - axis.pad;
  return axis.pad >= least && axis.pad < least + axis.stride ? axis.pad
                                                             : std::max<int64_t>(least, 0);
}

bool Overhangs(const PoolingAxis& axis) { return EndPad(axis) > axis.pad; }

// 1 if the last window lies outside the input, as it may with a stride longer than the kernel.
int64_t EmptyWindows(const PoolingAxis& axis) {
  return axis.First(axis.output - 1) >= axis.input ? 1 : 0;
}

Names Pooled(const char* type, const Name& x, const PoolingGeometry& g, int outputs,
             Attributes attributes, GraphWriter& graph) {
  attributes.emplace_back("kernel_shape", Shape{g.rows.kernel, g.columns.kernel});
  attributes.emplace_back("strides", Shape{g.rows.stride, g.columns.stride});
  attributes.emplace_back("pads",
                          Shape{g.rows.pad, g.columns.pad, EndPad(g.rows), EndPad(g.columns)});
  return graph.Ops(type, {x}, outputs, attributes);
}

// What turns averages over whole windows into Caffe's.
Tensor DivisorCorrection(const PoolingGeometry& g) {
  std::vector<float> factors;
  for (int64_t row = 0; row < g.rows.output; ++row) {
    for (int64_t column = 0; column < g.columns.output; ++column) {
      factors.push_back(static_cast<float>(g.rows.kernel * g.columns.kernel) /
                        (g.rows.Divisor(row) * g.columns.Divisor(column)));
    }
  }
  return Tensor::FromVector({g.rows.output, g.columns.output}, factors);
}

Name Averaged(const Name& x, const PoolingGeometry& g, GraphWriter& graph) {
  if (g.rows.pad == 0 && g.columns.pad == 0) {
    return Pooled("AveragePool", x, g, 1, {}, graph)[0];
  }
  const Name y = Pooled("AveragePool", x, g, 1, {{"count_include_pad", 1}}, graph)[0];
  return Overhangs(g.rows) || Overhangs(g.columns)
             ? graph.Op("Mul", {y, graph.Constant(DivisorCorrection(g), "divisor_correction")})
             : y;
}

Name PooledInside(int method, const LayerView& layer, const PoolingGeometry& g,
                  GraphWriter& graph) {
  const Name& x = layer.x().name;
  if (method == PoolingParameter::MAX) {
    return Pooled("MaxPool", x, g, 1, {}, graph)[0];
  }
  if (method == PoolingParameter::AVE) {
    return Averaged(x, g, graph);
  }
  DOPPIO_REQUIRE(layer.param.phase() == TEST, "it pools at random. Export the TEST phase.");
  const Name squares = Averaged(graph.Op("Mul", {x, x}), g, graph);
  return graph.Op("Div", {squares, graph.Affine(Averaged(x, g, graph), 1, FLT_MIN)});
}

// ONNX allows no empty window, so what Caffe gives for one is padded on afterwards.
Name PooledBy(int method, const LayerView& layer, PoolingGeometry g, GraphWriter& graph) {
  const Shape empty = {EmptyWindows(g.rows), EmptyWindows(g.columns)};
  g.rows.output -= empty[0];
  g.columns.output -= empty[1];
  Name y = PooledInside(method, layer, g, graph);
  if (empty == Shape{0, 0}) {
    return y;
  }
  return graph.Op("Pad", {y, graph.Integers(Shape::Filled(6, 0).Append(empty)),
                          graph.Scalar(method == PoolingParameter::MAX ? -FLT_MAX : 0)});
}

// ONNX counts positions through the whole batch, and Caffe within each plane.
Names MaximaAndMask(const Name& x, const PoolingGeometry& g, GraphWriter& graph) {
  DOPPIO_REQUIRE(EmptyWindows(g.rows) + EmptyWindows(g.columns) == 0,
                 "its last window lies outside the input, and has no mask.");
  const Names pooled = Pooled("MaxPool", x, g, 2, {}, graph);
  const Name plane = graph.Integer(g.rows.input * g.columns.input);
  return {pooled[0], graph.Cast(graph.Op("Mod", {pooled[1], plane}))};
}

PoolingGeometry WindowsOf(const LayerView& layer) {
  const PoolingParameter& p = layer.param.pooling_param();
  const int64_t height = layer.x().Fixed(2);
  const int64_t width = layer.x().Fixed(3);
  if (p.global_pooling()) {
    return {{height, 1, height, 1, 0}, {width, 1, width, 1, 0}};
  }
  return {{height, layer.tops[0][2], p.has_kernel_h() ? p.kernel_h() : p.kernel_size(),
           p.has_stride_h() ? p.stride_h() : p.stride(), p.has_pad_h() ? p.pad_h() : p.pad()},
          {width, layer.tops[0][3], p.has_kernel_w() ? p.kernel_w() : p.kernel_size(),
           p.has_stride_w() ? p.stride_w() : p.stride(), p.has_pad_w() ? p.pad_w() : p.pad()}};
}

Names ExportPooling(const LayerView& layer, GraphWriter& graph) {
  const PoolingParameter& param = layer.param.pooling_param();
  if (layer.tops.size() == 2) {
    return MaximaAndMask(layer.x().name, WindowsOf(layer), graph);
  }
  if (param.global_pooling() && param.pool() != PoolingParameter::STOCHASTIC) {
    const bool largest = param.pool() == PoolingParameter::MAX;
    return {graph.Op(largest ? "GlobalMaxPool" : "GlobalAveragePool", {layer.x().name})};
  }
  return {PooledBy(param.pool(), layer, WindowsOf(layer), graph)};
}

PoolingAxis EqualBins(int64_t input, int64_t bins) {
  const int64_t kernel = (input + bins - 1) / bins;
  return {input, bins, kernel, kernel, (kernel * bins - input + 1) / 2};
}

Names ExportSpp(const LayerView& layer, GraphWriter& graph) {
  const SPPParameter& param = layer.param.spp_param();
  Names levels;
  for (int64_t side = 1; levels.size() < param.pyramid_height(); side *= 2) {
    const PoolingGeometry bins = {EqualBins(layer.x().Fixed(2), side),
                                  EqualBins(layer.x().Fixed(3), side)};
    const Name level = PooledBy(param.pool(), layer, bins, graph);
    levels.push_back(param.pyramid_height() == 1 ? level : graph.Op("Flatten", {level}));
  }
  return {graph.Concat(levels, 1)};
}

const ExporterRegistration kPoolingExporters({
    {"Pooling", ExportPooling},
    {"SPP", ExportSpp},
});

}  // namespace
}  // namespace caffe::to_onnx
