#include "tools/nets/quantization.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "base/text.hpp"
#include "framework/definition/describe.hpp"
#include "framework/int8/rounding.hpp"
#include "io/file_kind.hpp"
#include "io/weights/blob_proto.hpp"
#include "tools/nets/model_metadata.hpp"

namespace caffe {
namespace {

// Takes out of the bias what the rounding of each filter adds to its output on average.
Tensor CorrectedBias(const Tensor& exact, const Int8Layer& rounded, int filter_axis,
                     const vector<double>& mean_input) {
  const auto by_filter = [&](const Tensor& weights) {
    return weights.SwapAxes(0, filter_axis).ToVector<float>();
  };
  const vector<float> before = by_filter(exact);
  const vector<float> after = by_filter(rounded.weights.Dequantize());
  const int64_t filters = exact.size(filter_axis);
  const int64_t channels = exact.size(1 - filter_axis);
  const int64_t taps = exact.shape().count(2);
  const int64_t groups = static_cast<int64_t>(mean_input.size()) / channels;
  vector<double> bias = rounded.bias.ToVector<double>();
  for (int64_t k = 0, i = 0; k < filters; ++k) {
    const double* const means = &mean_input[k / (filters / groups) * channels];
    for (int64_t channel = 0; channel < channels; ++channel) {
      for (int64_t tap = 0; tap < taps; ++tap, ++i) {
        bias[k] -= (after[i] - before[i]) * means[channel];
      }
    }
  }
  return Tensor::FromVector(rounded.bias.shape(), bias);
}

bool IsNear(const ValueRange& calibrated, const ValueRange& given) {
  const double slack = std::abs(calibrated.white - calibrated.black) / 4;
  return std::abs(given.black - calibrated.black) <= slack &&
         std::abs(given.white - calibrated.white) <= slack;
}

// By layer: how the net's layers rounded their inputs while they trained with `precision: INT8`,
// if the weights that it has loaded are from such a run.
std::map<int, Quantization> TrainedRoundings(const Net<float>& net) {
  std::map<string, Quantization> by_name;
  for (const string& file : net.weight_files()) {
    if (ExtensionOf(file) != ".caffemodel") {
      continue;
    }
    for (const LayerWeights& stored : ReadWeights(file)) {
      if (!stored.blobs.empty()) {
        const bool is_real = stored.blobs[0].quantization() == nullptr;
        by_name[stored.name] = is_real ? stored.input_quantization : Quantization{};
      }
    }
  }
  std::map<int, Quantization> roundings;
  for (const int layer : Int8Candidates(net)) {
    LayerParameter stored = net.layers()[layer]->layer_param();
    if (const Quantization& rounding = by_name[stored.name()]; !rounding.scales.empty()) {
      ToQuantizationProto(rounding, stored.mutable_input_quantization());
      roundings[layer] = InLayer(stored, [&] { return InputQuantizationOf(stored); });
    }
  }
  return roundings;
}

// With a calibration, each bias also makes up for the mean error of its filter.
NetParameter Int8Weights(const Net<float>& net, const std::map<int, Quantization>& roundings,
                         const Calibration<float>* calibration) {
  NetParameter weights;
  net.ToProto(&weights);
  for (const auto& entry : roundings) {
    LayerParameter& stored = *weights.mutable_layer(entry.first);
    const auto& blobs = net.layers()[entry.first]->blobs();
    const Tensor exact = blobs[0]->tensor();
    const int axis = FilterAxisOf(stored);
    const auto round = [&](const Tensor& bias) {
      return InLayer(stored, [&] { return RoundToInt8(entry.second, exact, axis, bias); });
    };
    Int8Layer int8 = round(HasBiasTerm(stored) ? blobs[1]->tensor() : Tensor());
    // Exporters merge biases that are equal, and such a one must stay as it is.
    const bool owns_bias = HasBiasTerm(stored) && !IsShared(*blobs[1], net);
    if (owns_bias && calibration != nullptr && calibration->has_finite_inputs()) {
      int8 = round(CorrectedBias(exact, int8, axis, calibration->MeanInput(entry.first)));
    }
    ToQuantizationProto(int8.input, stored.mutable_input_quantization());
    ToBlobProto(int8.weights, Tensor(), stored.mutable_blobs(0));
    if (owns_bias) {
      ToBlobProto(int8.bias, Tensor(), stored.mutable_blobs(1));
    }
  }
  return weights;
}

}  // namespace

Quantizer::Quantizer(Net<float>* net, const vector<string>& skipped)
    : net_(*net), trained_(TrainedRoundings(*net)) {
  for (const string& name : skipped) {
    DOPPIO_REQUIRE(net->has_layer(name),
                   "the layers to skip include \"{}\", but the net has no such layer.{}", name,
                   DidYouMean(name, net->layer_names()));
  }
  for (const int layer : Int8Candidates(*net)) {
    if ((trained_.empty() || trained_.count(layer) > 0) &&
        std::count(skipped.begin(), skipped.end(), net->layer_names()[layer]) == 0) {
      layers_.push_back(layer);
    }
  }
  DOPPIO_REQUIRE(!layers_.empty(),
                 "the net has nothing to quantize. That takes a Convolution or InnerProduct layer "
                 "that is not skipped, with weights of its own and at least 3 input channels, or 4 "
                 "in each group. An ONNX Conv with uneven padding is not such a layer.");
  if (trained_.empty()) {
    calibration_.emplace(net, layers_);
  }
}

void Quantizer::Observe(bool allow_overflow) {
  calibration_->Observe();
  if (!allow_overflow) {
    calibration_->RequireFiniteInputs();
  }
}

NetParameter Quantizer::Weights() const {
  if (calibration_) {
    calibration_->RequireSomeInput();
    return Int8Weights(net_, calibration_->InputQuantizations(), &*calibration_);
  }
  std::map<int, Quantization> roundings;
  for (const int layer : layers_) {
    roundings[layer] = trained_.at(layer);
  }
  return Int8Weights(net_, roundings, nullptr);
}

void RequireCalibratedFor(const PixelCoding& given) {
  NetParameter stored;
  TakeStoredMetadata(&stored);
  if (stored.preprocessing_size() != 1) {
    return;
  }
  const Shape input = {1, static_cast<int64_t>(given.ranges.size()), 1, 1};
  const vector<ValueRange> calibrated = ImageReader(stored.preprocessing(0), input).coding().ranges;
  DOPPIO_REQUIRE(std::equal(calibrated.begin(), calibrated.end(), given.ranges.begin(), IsNear),
                 "the int8 weights were calibrated on pixels from {:g} to {:g}, but these are from "
                 "{:g} to {:g}. Run `doppio quantize` again with this mean and scale.",
                 calibrated[0].black, calibrated[0].white, given.ranges[0].black,
                 given.ranges[0].white);
}

}  // namespace caffe
