#include "kernels/cpu/folded_affine.hpp"

#include <algorithm>
#include <functional>

#include "kernels/cpu/convolution/operands.hpp"

namespace caffe::kernels::cpu {

// In a few plain loops: calls of kernels would take as long as a small convolution.
FoldedAffine::FoldedAffine(const Context& context, int64_t channels, const Filters& filters,
                           const ChannelAffine& last)
    : bias_(filters.bias.defined() ? context.Plain(filters.bias) : Tensor()) {
  const QuantizedWeights* const integers = IntegersOf(filters);
  const float* const bias = bias_.data_or_null<float>();
  const float* const last_scale = last.scale.data_or_null<float>();
  const float* const last_shift = last.shift.data_or_null<float>();
  if (integers == nullptr &&
      (bias == nullptr || (last_scale == nullptr && last_shift == nullptr))) {
    scale_ = last_scale;
    shift_ = bias != nullptr ? bias : last_shift;
    return;
  }
  terms_ = context.Empty({2, channels}, ElementType::kFloat32);
  float* const scale = terms_.data<float>();
  float* const shift = scale + channels;
  const auto combine = [&](float* numbers, const float* others, auto operation) {
    if (others != nullptr) {
      std::transform(numbers, numbers + channels, others, numbers, operation);
    }
  };
  std::fill_n(scale, channels, 1.0F);
  std::fill_n(shift, channels, 0.0F);
  if (integers != nullptr) {
    combine(scale, integers->to_real().scale.data<float>(), std::multiplies());
    combine(shift, integers->to_real().shift.data<float>(), std::plus());
  }
  combine(shift, bias, std::plus());
  combine(scale, last_scale, std::multiplies());
  combine(shift, last_scale, std::multiplies());
  combine(shift, last_shift, std::plus());
  scale_ = scale;
  shift_ = shift;
}

}  // namespace caffe::kernels::cpu
