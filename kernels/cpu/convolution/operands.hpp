// The operands of a convolution's forward pass, in the forms that its algorithms read.
#pragma once

#include "kernels/cpu/convolution/algorithm.hpp"
#include "kernels/cpu/convolution/filter_panels.hpp"

namespace caffe::kernels::cpu {

// Null unless they are in int8.
inline const QuantizedWeights* IntegersOf(const Filters& filters) {
  return dynamic_cast<const QuantizedWeights*>(filters.prepared.get());
}

Shape ResultShape(const ConvolutionGeometry& geometry, const Shape& x, const Shape& weights);

Algorithm ForwardAlgorithm(const Context& context, const ConvolutionGeometry& geometry,
                           const Shape& x, const Filters& filters);
// What a direct algorithm rounds both factors to.
Rounding FactorRounding(Algorithm algorithm, const Filters& filters);

// In float32, at any strides.
Tensor WeightsOf(const Filters& filters);
// With narrow groups merged, in words of `type`.
GroupedFilters FilterWords(const Context& context, int64_t groups, const Filters& filters,
                           ElementType type);
Tensor InputWords(const Context& context, const Tensor& x, const Rounding& rounding);

}  // namespace caffe::kernels::cpu
