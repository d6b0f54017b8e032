// The int8 form of a layer of the kind kQuantizable.
#pragma once

#include <optional>

#include "framework/layer.hpp"

namespace caffe {

// The most steps that a bias may have, which leaves room in an int32 for the products.
constexpr double kLargestBiasSteps = 1 << 30;
// For a filter of zeros.
constexpr float kLeastWeightScale = 1e-20F;

struct Int8Layer {
  Quantization input;  // To uint8.
  Tensor weights;      // In int8, with their scales, and in the shape of the layer's blob.
  Tensor bias;         // In float32, or undefined.

  // For each filter, what 1 stands for in the sum of the integers' products.
  std::vector<float> SumScales(int64_t filters) const;
};

// The axis of the layer's weights that counts its outputs.
int FilterAxisOf(const LayerParameter& layer);
// Whether its second blob is a bias. A user's subclass may have blobs of its own.
bool HasBiasTerm(const LayerParameter& layer);

// The layer's input_quantization, with its zero point. Throws unless that is one rounding to uint8.
Quantization InputRoundingOf(const LayerParameter& layer);

// For a layer with so many input channels in each of its groups. Sums over fewer, as in a depthwise
// layer, gain no speed and lose accuracy.
bool GainsFromInt8(int64_t channels, int64_t groups);

// Gives each filter a scale of its own, and makes the bias a whole number of SumScales, which is
// how other runtimes add it. simulation.hpp gives the same numbers.
Int8Layer RoundToInt8(const Quantization& input, const Tensor& weights, int filter_axis,
                      const Tensor& bias);

// Nothing, unless the layer runs in int8 or simulates that.
std::optional<Int8Layer> Int8FormOf(Layer<float>& layer);

}  // namespace caffe
