#include "kernels/cpu/convolution/operands.hpp"

#include "base/check.hpp"
#include "kernels/cpu/convolution/images.hpp"
#include "kernels/cpu/convolution/merged_groups.hpp"
#include "kernels/cpu/convolution/packed_filters.hpp"
#include "kernels/cpu/product/narrow_words.hpp"

namespace caffe::kernels::cpu {

Shape ResultShape(const ConvolutionGeometry& geometry, const Shape& x, const Shape& weights) {
  return Shape{x[0], weights[0]}.Append(geometry.OutputSize(x.Sub(2)));
}

Algorithm ForwardAlgorithm(const Context& context, const ConvolutionGeometry& geometry,
                           const Shape& x, const Filters& filters) {
  return IntegersOf(filters) != nullptr
             ? Algorithm::kDirectInInt8
             : Choose(context, geometry, Pass::kForward, x,
                      ResultShape(geometry, x, filters.shape()), filters.steady);
}

Rounding FactorRounding(Algorithm algorithm, const Filters& filters) {
  return algorithm == Algorithm::kDirectInInt8       ? filters.prepared->input()
         : algorithm == Algorithm::kDirectInBfloat16 ? kToBfloat16
                                                     : Rounding();
}

Tensor WeightsOf(const Filters& filters) {
  if (const auto* interleaved = dynamic_cast<const InterleavedFilters*>(filters.prepared.get())) {
    return interleaved->weights();
  }
  return filters.prepared != nullptr ? filters.prepared->Restore() : filters.weights;
}

GroupedFilters FilterWords(const Context& context, int64_t groups, const Filters& filters,
                           ElementType type) {
  const PreparedWeights* const prepared = filters.prepared.get();
  if (type == ElementType::kUint8) {
    const auto* const packed = dynamic_cast<const PackedIntegers*>(prepared);
    return packed != nullptr && packed->groups() == groups
               ? packed->quads()
               : PackedIntegers(dynamic_cast<const QuantizedWeights&>(*prepared), groups).quads();
  }
  const bool paired = type == ElementType::kBFloat16;
  const auto* const packed = dynamic_cast<const PackedFilters*>(prepared);
  if (packed != nullptr && packed->groups() == groups && (!paired || packed->pairs())) {
    return paired ? *packed->pairs() : packed->floats();
  }
  const int64_t merged = GroupsAfterMerging(groups, filters.shape()[0]);
  const Tensor weights = MergeGroups(context, WeightsOf(filters), groups, merged);
  return {paired ? PackWords(context, weights, 1, kToBfloat16) : weights, merged};
}

Tensor InputWords(const Context& context, const Tensor& x, const Rounding& rounding) {
  DOPPIO_REQUIRE(x.type() != ElementType::kUint8 || rounding.type == ElementType::kUint8,
                 "a product in {} was given bytes.", NameOf(rounding.type));
  const Tensor images = ForPatches(context, x);
  return rounding.narrows() ? PackWords(context, images, 1, rounding)
                            : kernels::StoredAs(context, images, ElementType::kFloat32);
}

}  // namespace caffe::kernels::cpu
