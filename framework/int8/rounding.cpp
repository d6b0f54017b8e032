#include "framework/int8/rounding.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/packed_weights.hpp"
#include "io/weights/blob_proto.hpp"
#include "kernels/prepared_weights.hpp"

namespace caffe {
namespace {

Quantization FilterScales(const Tensor& weights, int filter_axis) {
  const int64_t filters = weights.size(filter_axis);
  const int64_t run = weights.shape().count(filter_axis + 1);
  Quantization fit = {std::vector<float>(filters), {}, filter_axis};
  const Tensor plain = weights.To(ElementType::kFloat32);
  for (int64_t first = 0; first < plain.count(); first += run) {
    float& largest = fit.scales[first / run % filters];
    std::for_each(plain.data<float>() + first, plain.data<float>() + first + run, [&](float value) {
      DOPPIO_REQUIRE(std::isfinite(value), "cannot quantize the weight {}.", value);
      largest = std::max(largest, std::abs(value));
    });
  }
  for (float& scale : fit.scales) {
    scale = std::max(scale / INT8_MAX, kLeastWeightScale);
  }
  return fit;
}

}  // namespace

std::vector<float> Int8Layer::AccumulatorScales(int64_t filters) const {
  std::vector<float> scales = weights.quantization()->scales;
  scales.resize(filters, scales[0]);
  for (float& scale : scales) {
    scale *= input.scales[0];
  }
  return scales;
}

int FilterAxisOf(const LayerParameter& layer) {
  return layer.inner_product_param().transpose() ? 1 : 0;
}

bool HasBiasTerm(const LayerParameter& layer) {
  return layer.convolution_param().bias_term() && layer.inner_product_param().bias_term();
}

bool GainsFromInt8(int64_t channels, int64_t groups) {
  return groups == 1 ? channels >= 3 : channels % kernels::QuantizedWeights::kBytesPerWord == 0;
}

Int8Layer RoundToInt8(const Quantization& input, const Tensor& weights, int filter_axis,
                      const Tensor& bias) {
  Quantization fit = FilterScales(weights, filter_axis);
  std::vector<float> terms = bias.defined() ? bias.ToVector<float>() : std::vector<float>();
  for (size_t k = 0; k < terms.size(); ++k) {
    DOPPIO_REQUIRE(std::isfinite(terms[k]), "cannot quantize the bias {}.", terms[k]);
    const auto reach = static_cast<float>(input.scales[0] * kMaxQuantizedBias);
    fit.scales[k] = std::max(fit.scales[k], std::abs(terms[k]) / reach);
    const float step = fit.scales[k] * input.scales[0];
    terms[k] = std::rint(terms[k] / step) * step;
  }
  return {input, weights.Quantize(ElementType::kInt8, fit),
          bias.defined() ? Tensor::FromVector(bias.shape(), terms) : Tensor()};
}

std::optional<Int8Layer> Int8FormOf(Layer<float>& layer) {
  if (!IsKind(layer.layer_param(), LayerKind::kQuantizable)) {
    return std::nullopt;
  }
  const Blob<float>& weights = *layer.blobs()[0];
  const int axis = FilterAxisOf(layer.layer_param());
  const Tensor bias = HasBiasTerm(layer.layer_param()) ? layer.blobs()[1]->tensor() : Tensor();
  if (layer.layer_param().has_input_quantization()) {
    return RoundToInt8(InputQuantizationOf(layer.layer_param()), weights.tensor(), axis, bias);
  }
  const auto packed = PackedWeightsOf(weights.data().get());
  const auto* const columns = dynamic_cast<const kernels::TransposedWeights*>(packed.get());
  const auto* const filters = dynamic_cast<const kernels::QuantizedWeights*>(
      columns != nullptr ? columns->filters().get() : packed.get());
  if (filters == nullptr) {
    return std::nullopt;
  }
  const Tensor integers =
      packed->Restore()
          .Reshape(weights.dims())
          .Quantize(ElementType::kInt8, {filters->of_weights().scales, {}, axis});
  const kernels::Rounding input = filters->input();
  return Int8Layer{{{input.scale}, {input.zero_point}, 0}, integers, bias};
}

Quantization InputQuantizationOf(const LayerParameter& layer) {
  const kernels::Rounding input = kernels::ByteRounding(QuantizationOf(layer.input_quantization()));
  return {{input.scale}, {input.zero_point}, 0};
}

}  // namespace caffe
