#include "framework/definition/crop_offsets.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace caffe {
namespace {

// Along one axis, pixel i of one image is centred on `step * i + start` of another.
struct Ruler {
  double step = 1;
  double start = 0;

  Ruler Then(const Ruler& next) const { return {step * next.step, step * next.start + start}; }
  Ruler Inverse() const { return {1 / step, -start / step}; }
};

// A blob's rows and columns, measured in the pixels of the blob that it comes from.
struct Frame {
  int origin;  // The layer that made that one.
  std::array<Ruler, 2> axes;
};

Ruler OfWindows(double size, double stride, double pad) { return {stride, (size - 1) / 2 - pad}; }

// The padding of Synopsys's fork, which a layer has in place of `pad`.
template <typename Options>
double SideBefore(const Options& param, int axis) {
  return axis == 0 ? param.pad_t() : param.pad_l();
}

Ruler OfFilters(const ConvolutionParameter& param, int axis) {
  const auto pick = [&](const auto& values, uint32_t h, uint32_t w, double unset) -> double {
    if (h != 0 || w != 0) {
      return axis == 0 ? h : w;
    }
    return values.empty() ? unset : values[std::min(axis, values.size() - 1)];
  };
  const double taps = pick(param.kernel_size(), param.kernel_h(), param.kernel_w(), 1);
  return OfWindows(pick(param.dilation(), 0, 0, 1) * (taps - 1) + 1,
                   pick(param.stride(), param.stride_h(), param.stride_w(), 1),
                   pick(param.pad(), param.pad_h(), param.pad_w(), 0) + SideBefore(param, axis));
}

Ruler OfPooling(const PoolingParameter& param, int axis) {
  const auto pick = [&](uint32_t both, uint32_t h, uint32_t w) -> double {
    const uint32_t own = axis == 0 ? h : w;
    return own != 0 ? own : both;
  };
  return OfWindows(pick(param.kernel_size(), param.kernel_h(), param.kernel_w()),
                   pick(param.stride(), param.stride_h(), param.stride_w()),
                   pick(param.pad(), param.pad_h(), param.pad_w()) + SideBefore(param, axis));
}

Ruler OfCrop(const CropParameter& param, int axis) {
  const int64_t index = int64_t{axis} + 2 - (param.axis() < 0 ? param.axis() + 4 : param.axis());
  if (index < 0 || param.offset().empty()) {
    return {};
  }
  return {1, 1.0 * param.offset(std::min<int64_t>(index, param.offset_size() - 1))};
}

// The layer's tops in the pixels of its first bottom, if that is known.
std::optional<Ruler> RulerOf(const LayerParameter& layer, int axis) {
  static const std::set<std::string> kKeepPixels = {
      "AbsVal",    "BatchNorm", "Bias",  "BN",   "BNLL",     "Clip",  "Concat",
      "Dropout",   "Eltwise",   "ELU",   "Exp",  "Log",      "LRN",   "MVN",
      "Normalize", "Power",     "PReLU", "ReLU", "ReLU6",    "Scale", "Sigmoid",
      "Softmax",   "Split",     "Swish", "TanH", "Threshold"};
  const PoolingParameter& pooling = layer.pooling_param();
  if (layer.convolution_param().pad_type() != 0 || pooling.pad_type() != 0 ||
      pooling.kernel_sizes_size() + pooling.strides_size() + pooling.pads_size() > 0) {
    return std::nullopt;
  }
  if (layer.has_convolution_param()) {
    const Ruler filters = OfFilters(layer.convolution_param(), axis);
    return layer.type() == "Deconvolution" ? filters.Inverse() : filters;
  }
  if (layer.type() == "Pooling" && !layer.pooling_param().global_pooling()) {
    return OfPooling(layer.pooling_param(), axis);
  }
  if (layer.type() == "Crop") {
    return OfCrop(layer.crop_param(), axis);
  }
  return kKeepPixels.count(layer.type()) > 0 ? std::optional(Ruler()) : std::nullopt;
}

// Where `model` starts in `whole`. Nothing if that is unknown, outside or between pixels, which
// the old fork refused.
std::optional<CropParameter> Alignment(const Frame& whole, const Frame& model) {
  CropParameter crop;
  for (int axis = 0; axis < 2; ++axis) {
    const Ruler between = whole.axes[axis].Inverse().Then(model.axes[axis]);
    const double offset = std::round(between.start);
    const double mismatch = std::abs(between.step - 1) + std::abs(between.start - offset);
    const bool fits = mismatch < 1e-6 && offset >= 0 && offset <= INT32_MAX;
    if (whole.origin != model.origin || !fits) {
      return std::nullopt;
    }
    crop.add_offset(static_cast<uint32_t>(offset));
  }
  return crop;
}

bool LeavesOffsetOpen(const LayerParameter& layer) {
  return layer.type() == "Crop" && !layer.has_crop_param() && layer.bottom_size() == 2;
}

class Frames {
 public:
  std::optional<CropParameter> OffsetOf(const LayerParameter& crop) const {
    return Alignment(frames_.at(crop.bottom(0)), frames_.at(crop.bottom(1)));
  }

  // `crop` takes the place of the layer's own offsets.
  void Add(const LayerParameter& layer, const std::optional<CropParameter>& crop) {
    Frame frame = {layers_++, {}};
    const auto bottom = layer.bottom().empty() ? frames_.end() : frames_.find(layer.bottom(0));
    const std::optional<Ruler> rows = crop ? OfCrop(*crop, 0) : RulerOf(layer, 0);
    const std::optional<Ruler> columns = crop ? OfCrop(*crop, 1) : RulerOf(layer, 1);
    if (bottom != frames_.end() && rows && columns) {
      const Frame& below = bottom->second;
      frame = {below.origin, {below.axes[0].Then(*rows), below.axes[1].Then(*columns)}};
    }
    for (const std::string& top : layer.top()) {
      frames_[top] = frame;
    }
  }

 private:
  std::map<std::string, Frame> frames_;
  int layers_ = 0;
};

}  // namespace

std::map<int, std::optional<CropParameter>> FcnCropOffsets(
    const std::vector<const LayerParameter*>& layers) {
  std::map<int, std::optional<CropParameter>> offsets;
  Frames frames;
  for (int i = 0; i < static_cast<int>(layers.size()); ++i) {
    const bool is_open = LeavesOffsetOpen(*layers[i]);
    if (is_open) {
      offsets[i] = frames.OffsetOf(*layers[i]);
    }
    frames.Add(*layers[i], is_open ? offsets[i] : std::nullopt);
  }
  return offsets;
}

}  // namespace caffe
