// Resize, as one filter along each axis that changes.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "base/check.hpp"
#include "graph/ops/scattering/elements.hpp"
#include "graph/ops/spatial/taps.hpp"
#include "graph/ops/typed/logic.hpp"
#include "graph/ops/vision/resampling.hpp"
#include "layers/operators/table.hpp"
#include "layers/operators/vision/pixels.hpp"
#include "layers/operators/vision/resized_axis.hpp"
#include "layers/operators/vision/windows.hpp"

namespace caffe::operators {
namespace {

using ResizedAxes = std::vector<ResizedAxis>;
using kernels::Interpolation;

enum ResizeInput { kRoi = 1, kScales, kSizes };

bool HasElements(const Node& node, ResizeInput input) {
  return node.has_input(input) && node.input(input).count() > 0;
}

std::vector<double> ReadSetting(const Node& node, ResizeInput input, const char* name, int count) {
  DOPPIO_REQUIRE(node.input(input).shape() == Shape{count}, "its input {} is {}, but must be {}.",
                 name, node.input(input).shape(), count);
  std::vector<double> numbers = node.Read(node.input(input)).ToVector<double>();
  const auto fits = [](double number) { return std::abs(number) <= kLongestAxis; };
  DOPPIO_REQUIRE(std::all_of(numbers.begin(), numbers.end(), fits),
                 "its input {} is ({}), which is out of range.", name, fmt::join(numbers, ", "));
  return numbers;
}

void SetOutputSize(double size, ResizedAxis* axis) {
  DOPPIO_REQUIRE(size >= 0 && size <= (axis->input > 0 ? kLongestAxis : 0),
                 "it cannot resize an axis of {} to {}.", axis->input, size);
  axis->output = static_cast<int64_t>(size);
}

// ONNX's tests align the corners to `length`, and its runtimes to that rounded down. A single
// position lies at 0 either way.
void RequireAgreedCorners(const ResizedAxis& axis, float length) {
  DOPPIO_REQUIRE(axis.method->transformation != ResizeMethod::kAlignCorners || axis.scale >= 1 ||
                     axis.output <= 1 || length == std::floor(length),
                 "align_corners with a scale that shrinks an axis of {} to {:g} is not supported: "
                 "ONNX's tests and runtimes disagree on the result. Give `sizes` instead.",
                 axis.input, length);
}

void ApplyScales(const Node& node, const std::vector<ResizedAxis*>& named) {
  const auto scales = ReadSetting(node, kScales, "scales", static_cast<int>(named.size()));
  for (size_t i = 0; i < named.size(); ++i) {
    DOPPIO_REQUIRE(scales[i] > 0, "it has a scale of {}, but must have one above 0.", scales[i]);
    named[i]->scale = scales[i];
    if (scales[i] != 1) {
      // In float, as ONNX infers the shape: 0.7 of 10 is 7.
      const float length = static_cast<float>(scales[i]) * static_cast<float>(named[i]->input);
      SetOutputSize(length, named[i]);
      RequireAgreedCorners(*named[i], length);
    }
  }
}

void ApplySizes(const Node& node, const std::string& policy,
                const std::vector<ResizedAxis*>& named) {
  const auto sizes = ReadSetting(node, kSizes, "sizes", static_cast<int>(named.size()));
  std::vector<double> scales;
  for (size_t i = 0; i < named.size(); ++i) {
    SetOutputSize(sizes[i], named[i]);
    named[i]->scale = named[i]->input > 0 ? std::floor(sizes[i]) / named[i]->input : 1;
    scales.push_back(named[i]->scale);
  }
  if (policy == "stretch") {
    return;
  }
  const auto [least, most] = std::minmax_element(scales.begin(), scales.end());
  for (ResizedAxis* const axis : named) {
    axis->scale = policy == "not_larger" ? *least : *most;
    SetOutputSize(std::round(axis->scale * static_cast<double>(axis->input)), axis);
  }
}

ResizedAxes ResizedAxesOf(const Node& node, const ResizeMethod& method) {
  ResizedAxes axes;
  for (const int64_t size : node.input(0).shape()) {
    axes.push_back({&method, size, size});
  }
  std::vector<ResizedAxis*> named;
  const Integers listed = node.Ints("axes");
  for (const int64_t axis :
       AxesOf(listed.empty() ? FirstAxes(axes.size()) : listed, node.input(0).rank())) {
    named.push_back(&axes[axis]);
  }
  const std::string policy =
      node.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  DOPPIO_REQUIRE(HasElements(node, kScales) != HasElements(node, kSizes),
                 "it needs either scales or sizes, and not both.");
  HasElements(node, kScales) ? ApplyScales(node, named) : ApplySizes(node, policy, named);
  if (method.transformation == ResizeMethod::kTfCropAndResize && HasElements(node, kRoi)) {
    const auto roi = ReadSetting(node, kRoi, "roi", 2 * static_cast<int>(named.size()));
    for (size_t i = 0; i < named.size(); ++i) {
      named[i]->start = roi[i];
      named[i]->end = roi[named.size() + i];
    }
  }
  return axes;
}

bool ReadsAs(Interpolation how, const ResizedAxis& axis) {
  const ResizeMethod& method = *axis.method;
  if (how == Interpolation::kNearest) {
    if (method.mode != ResizeMethod::kNearest) {
      return false;
    }
    const Integers positions = axis.NearestPositions();
    int64_t i = 0;
    return std::all_of(positions.begin(), positions.end(), [&](int64_t position) {
      return position == i++ * axis.input / axis.output;
    });
  }
  // Places lie on a line, so those at its ends settle all.
  const auto agrees_at = [&](int64_t i) {
    const double place = how == Interpolation::kLinearHalfPixel
                             ? (i + 0.5) * axis.input / axis.output - 0.5
                             : 1.0 * i * (axis.input - 1) / std::max<int64_t>(axis.output - 1, 1);
    return std::abs(place - axis.Place(i)) < 1e-9;
  };
  return method.mode == ResizeMethod::kLinear && (!method.antialias || axis.scale >= 1) &&
         agrees_at(0) && agrees_at(axis.output - 1);
}

// What makes graph::Resize give the same, if anything does.
std::optional<Interpolation> InterpolationOf(const ResizedAxes& axes) {
  if (axes.size() != 4 || !axes[0].IsUnchanged() || !axes[1].IsUnchanged() ||
      std::max(axes[2].input, axes[3].input) > kLongestAxis) {
    return std::nullopt;
  }
  for (const Interpolation how : {Interpolation::kNearest, Interpolation::kLinearHalfPixel,
                                  Interpolation::kLinearAlignCorners}) {
    if (ReadsAs(how, axes[2]) && ReadsAs(how, axes[3])) {
      return how;
    }
  }
  return std::nullopt;
}

// Integers that are only moved keep their type, and so all their digits.
Value Resized(const Node& node, const ResizedAxes& axes, bool only_moves) {
  Value x = only_moves ? node.input(0) : node.real(0);
  if (const auto how = only_moves ? std::nullopt : InterpolationOf(axes)) {
    return graph::Resize(x, {axes[2].output, axes[3].output}, *how);
  }
  for (int i = x.rank() - 1; i >= 0; --i) {
    if (!axes[i].IsUnchanged()) {
      x = only_moves ? graph::GatherSlices(x, node.Constant(axes[i].NearestPositions()), i)
                     : graph::ApplyTaps(x, i, axes[i].Taps());
    }
  }
  return x;
}

// Replaces what a crop reads outside the input.
Value Extrapolated(const Node& node, Value y, const ResizedAxes& axes) {
  const Value fill = node.Scalar(node.Float("extrapolation_value", 0), y.element());
  for (int i = 0; i < y.rank(); ++i) {
    if (axes[i].IsExtrapolated(0) || axes[i].IsExtrapolated(axes[i].output - 1)) {
      const Tensor outside =
          Tensor::Empty(Shape::Filled(y.rank(), 1).With(i, y.size(i)), ElementType::kBool);
      for (int64_t position = 0; position < axes[i].output; ++position) {
        outside.data<bool>()[position] = axes[i].IsExtrapolated(position);
      }
      y = graph::Where(node.Constant(outside), fill, y);
    }
  }
  return y;
}

Values LowerResize(const Node& node) {
  const Value x = node.input(0);
  const ResizeMethod method(node);
  const ResizedAxes axes = ResizedAxesOf(node, method);
  Shape output;
  for (const ResizedAxis& axis : axes) {
    output.Append(axis.output);
  }
  if (output.count() == 0) {
    return {node.Constant(Tensor::Empty(output, x.element()))};
  }
  const bool only_moves = IsInteger(x.element()) && method.mode == ResizeMethod::kNearest;
  const Value y = Extrapolated(node, Resized(node, axes, only_moves), axes);
  return {only_moves ? y : RoundToImageType(y, x)};
}

const Registration kResizing({
    {"Resize",
     LowerResize,
     4,
     {"antialias", "axes", "coordinate_transformation_mode", "cubic_coeff_a", "exclude_outside",
      "extrapolation_value", "keep_aspect_ratio_policy", "mode", "nearest_mode"}},
});

}  // namespace
}  // namespace caffe::operators
