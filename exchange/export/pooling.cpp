// Caffe rounds the number of windows up, drops a last one that starts in the padding, and divides
// an average by the part of the window that does not overhang the padding. Runtimes disagree on
// what ONNX's ceil_mode means at those edges, so the overhang becomes padding. Only windows of a
// free size with no padding use ceil_mode, where there is one meaning.
#include <algorithm>
#include <cfloat>
#include <functional>
#include <utility>

#include "base/check.hpp"
#include "base/function_ref.hpp"
#include "exchange/export/layer_view.hpp"
#include "layers/vision/pooling_options.hpp"

namespace caffe::to_onnx {
namespace {

using kernels::PoolingAxis;

// The padding at the end with which rounding down gives Caffe's number of windows.
int64_t EndPad(const PoolingAxis& axis) {
  const int64_t least = (axis.output - 1) * axis.stride + axis.kernel - axis.input - axis.pad;
  return axis.end_pad >= least && axis.end_pad < least + axis.stride ? axis.end_pad
                                                                     : std::max<int64_t>(least, 0);
}

bool Overhangs(const PoolingAxis& axis) { return EndPad(axis) > axis.end_pad; }

// Whether the last window lies outside the input, as it may with a stride longer than the kernel.
bool EndsEmpty(const PoolingAxis& axis) { return axis.First(axis.output - 1) >= axis.input; }

Names Pooled(const char* type, const Name& x, const PoolingAxes& axes, int outputs,
             Attributes attributes, GraphWriter& graph) {
  Shape pads = Each(axes, &PoolingAxis::pad);
  for (const PoolingAxis& axis : axes) {
    pads.Append(EndPad(axis));
  }
  attributes.emplace_back("kernel_shape", Each(axes, &PoolingAxis::kernel));
  attributes.emplace_back("strides", Each(axes, &PoolingAxis::stride));
  attributes.emplace_back("pads", pads);
  return graph.Ops(type, {x}, outputs, attributes);
}

// What turns averages over whole windows into Caffe's.
Tensor DivisorCorrection(const PoolingAxes& axes) {
  std::vector<float> factors = {1};
  for (const PoolingAxis& axis : axes) {
    for (const float earlier : std::exchange(factors, {})) {
      for (int64_t i = 0; i < axis.output; ++i) {
        factors.push_back(earlier * static_cast<float>(axis.kernel) / axis.Divisor(i));
      }
    }
  }
  return Tensor::FromVector(Each(axes, &PoolingAxis::output), factors);
}

bool CountsPadding(const PoolingAxes& axes) { return axes[0].counts_pad && IsPadded(axes); }

Name Averaged(const Name& x, const PoolingAxes& axes, GraphWriter& graph) {
  if (!CountsPadding(axes)) {
    return Pooled("AveragePool", x, axes, 1, {}, graph)[0];
  }
  const Name y = Pooled("AveragePool", x, axes, 1, {{"count_include_pad", 1}}, graph)[0];
  return std::any_of(axes.begin(), axes.end(), Overhangs)
             ? graph.Op("Mul", {y, graph.Constant(DivisorCorrection(axes), "divisor_correction")})
             : y;
}

// Stochastic pooling in the TEST phase.
Name ExpectedPick(const LayerView& layer, FunctionRef<Name(const Name&)> average,
                  GraphWriter& graph) {
  DOPPIO_REQUIRE(layer.param.phase() == TEST, "it pools at random. Export the TEST phase.");
  const Name& x = layer.x().name;
  const Name squares = average(graph.Op("Mul", {x, x}));
  return graph.Op("Div", {squares, graph.Affine(average(x), 1, FLT_MIN)});
}

Name PooledInside(int method, const LayerView& layer, const PoolingAxes& axes, GraphWriter& graph) {
  const Name& x = layer.x().name;
  if (method == PoolingParameter::MAX) {
    return Pooled("MaxPool", x, axes, 1, {}, graph)[0];
  }
  const auto average = [&](const Name& y) { return Averaged(y, axes, graph); };
  return method == PoolingParameter::STOCHASTIC ? ExpectedPick(layer, average, graph) : average(x);
}

// ONNX allows no empty window, so what Caffe gives for one is padded on afterwards.
Name PooledBy(int method, const LayerView& layer, PoolingAxes axes, GraphWriter& graph) {
  const Shape none = Shape::Filled(layer.x().rank(), 0);
  Shape empty = {0, 0};
  for (PoolingAxis& axis : axes) {
    const int64_t last = EndsEmpty(axis) ? 1 : 0;
    empty.Append(last);
    axis.output -= last;
  }
  Name y = PooledInside(method, layer, axes, graph);
  if (empty == none) {
    return y;
  }
  return graph.Op("Pad", {y, graph.Integers(Shape(none).Append(empty)),
                          graph.Scalar(method == PoolingParameter::MAX ? -FLT_MAX : 0)});
}

PoolingAxes WindowsOf(const LayerView& layer) {
  const PoolingParameter& param = layer.param.pooling_param();
  // Their kernel, their padding or their last window depends on the size.
  const bool needs_size =
      param.global_pooling() || param.pad_type() == 1 || layer.param.pooling3d_param().pad() > 0;
  if (needs_size && layer.x().Merged(2) == kFree) {
    throw NeedsFixedSize();
  }
  PoolingAxes axes = PoolingAxesOf(param, layer.x().shape.Sub(2));
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].output = layer.tops[0][2 + static_cast<int>(i)];
  }
  return axes;
}

// For a free height or width. An end that is padded by a stride less 1 more rounds up, and one that
// is padded by less than a kernel has no window that starts in the padding.
Names PooledAtAnySize(bool largest, Name x, const LayerView& layer, GraphWriter& graph) {
  const PoolingAxes axes = WindowsOf(layer);
  const Shape kernel = Each(axes, &PoolingAxis::kernel);
  const Shape strides = Each(axes, &PoolingAxis::stride);
  Shape before = Each(axes, &PoolingAxis::pad);
  Shape after = Each(axes, &PoolingAxis::end_pad);
  const bool counts_padding = !largest && CountsPadding(axes);
  const bool rounds_up = RoundsUp(layer.param.pooling_param()) && strides.count() > 1;
  Attributes attributes = {{"kernel_shape", kernel}, {"strides", strides}};
  if (rounds_up && !IsPadded(axes)) {
    if (!std::equal(strides.begin(), strides.end(), kernel.begin(), std::less_equal<>())) {
      throw NeedsFixedSize();  // The last window is empty at some sizes.
    }
    attributes.emplace_back("ceil_mode", 1);
  } else if (rounds_up) {
    // Where the padding counts in an average, the overhang does not, so the padding becomes zeros.
    if (counts_padding) {
      const Shape zeros = Shape{0, 0}.Append(before).Append(Shape{0, 0}).Append(after);
      x = graph.Op("Pad", {x, graph.Integers(zeros)});
      before = Shape::Filled(before.rank(), 0);
    }
    for (int i = 0; i < after.rank(); ++i) {
      after[i] = std::min(after[i] + strides[i], kernel[i]) - 1 - (counts_padding ? after[i] : 0);
    }
  } else if (counts_padding) {
    attributes.emplace_back("count_include_pad", 1);
  }
  attributes.emplace_back("pads", before.Append(after));
  const int outputs = static_cast<int>(layer.tops.size());
  return graph.Ops(largest ? "MaxPool" : "AveragePool", {x}, outputs, attributes);
}

// ONNX counts positions through the whole batch, and Caffe within each plane.
Names MaximaAndMask(const LayerView& layer, GraphWriter& graph) {
  const Value& x = layer.x();
  const PoolingAxes axes = WindowsOf(layer);
  const bool is_free = x.Merged(2) == kFree;
  DOPPIO_REQUIRE(is_free || std::none_of(axes.begin(), axes.end(), EndsEmpty),
                 "its last window lies outside the input, and has no mask.");
  const Names pooled = is_free ? PooledAtAnySize(true, x.name, layer, graph)
                               : Pooled("MaxPool", x.name, axes, 2, {}, graph);
  const Name plane =
      is_free ? graph.Op("Mul", {graph.Size(x, 2), graph.Size(x, 3)}) : graph.Integer(x.Merged(2));
  return {pooled[0], graph.Cast(graph.Op("Mod", {pooled[1], plane}))};
}

Names ExportPooling(const LayerView& layer, GraphWriter& graph) {
  const PoolingParameter& param = layer.param.pooling_param();
  const bool largest = param.pool() == PoolingParameter::MAX;
  const bool stochastic = param.pool() == PoolingParameter::STOCHASTIC;
  const Name& x = layer.x().name;
  if (layer.tops.size() == 2) {
    return MaximaAndMask(layer, graph);
  }
  if (param.global_pooling() && !stochastic) {
    return {graph.Op(largest ? "GlobalMaxPool" : "GlobalAveragePool", {x})};
  }
  if (layer.x().Merged(2) != kFree) {
    return {PooledBy(param.pool(), layer, WindowsOf(layer), graph)};
  }
  const auto pooled = [&](const Name& y) { return PooledAtAnySize(largest, y, layer, graph)[0]; };
  return {stochastic ? ExpectedPick(layer, pooled, graph) : pooled(x)};
}

PoolingAxis EqualBins(int64_t input, int64_t bins) {
  const int64_t kernel = (input + bins - 1) / bins;
  return {input, bins, kernel, kernel, (kernel * bins - input + 1) / 2};
}

Names ExportSpp(const LayerView& layer, GraphWriter& graph) {
  const SPPParameter& param = layer.param.spp_param();
  Names levels;
  for (int64_t side = 1; levels.size() < param.pyramid_height(); side *= 2) {
    const PoolingAxes bins = {EqualBins(layer.x().Fixed(2), side),
                              EqualBins(layer.x().Fixed(3), side)};
    const Name level = PooledBy(param.pool(), layer, bins, graph);
    levels.push_back(param.pyramid_height() == 1 ? level : graph.Op("Flatten", {level}));
  }
  return {graph.Concat(levels, 1)};
}

const ExporterRegistration kPoolingExporters({
    {"Pooling", ExportPooling},
    {"Pooling3D", ExportPooling},
    {"SPP", ExportSpp},
});

}  // namespace
}  // namespace caffe::to_onnx
