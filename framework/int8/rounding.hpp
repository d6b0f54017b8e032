// The int8 form of a layer of the kind kQuantizable.
#pragma once

#include <optional>

#include "framework/layer.hpp"

namespace caffe {

// The largest quantised bias, which leaves room for the products in an int32 accumulator.
constexpr double kMaxQuantizedBias = 1 << 30;
// For a filter of zeros.
constexpr float kLeastWeightScale = 1e-20F;

struct Int8Layer {
  Quantization input;  // To uint8.
  Tensor weights;      // In int8, with their scales, and in the shape of the layer's blob.
  Tensor bias;         // In float32, or undefined.

  // For each filter, the scale of the int32 accumulator.
  std::vector<float> AccumulatorScales(int64_t filters) const;
};

// The output-channel axis of the layer's weights.
int FilterAxisOf(const LayerParameter& layer);
// Whether its second blob is a bias. A user's subclass may have blobs of its own.
bool HasBiasTerm(const LayerParameter& layer);

// The layer's input_quantization, with its zero point. Throws unless it is per-tensor uint8.
Quantization InputQuantizationOf(const LayerParameter& layer);

// Whether int8 is worthwhile with this many input channels in each group. With few, as in a
// depthwise convolution, int8 gains no speed and loses accuracy.
bool GainsFromInt8(int64_t channels, int64_t groups);

// Quantises the weights with one scale per filter, and rounds the bias to a multiple of
// AccumulatorScales, which is how other runtimes add it. simulation.hpp gives the same numbers.
Int8Layer RoundToInt8(const Quantization& input, const Tensor& weights, int filter_axis,
                      const Tensor& bias);

// Returns nullopt unless the layer runs in int8 or simulates int8.
std::optional<Int8Layer> Int8FormOf(Layer<float>& layer);

}  // namespace caffe
