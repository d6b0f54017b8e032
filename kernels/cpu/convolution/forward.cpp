// A convolution, handed to the algorithm that suits it.
#include "kernels/convolution.hpp"
#include "kernels/cpu/convolution/algorithm.hpp"
#include "kernels/cpu/convolution/depthwise.hpp"
#include "kernels/cpu/convolution/direct.hpp"
#include "kernels/cpu/convolution/images.hpp"
#include "kernels/cpu/convolution/operands.hpp"
#include "kernels/cpu/convolution/packed_filters.hpp"
#include "kernels/cpu/convolution/winograd.hpp"
#include "kernels/cpu/finished_result.hpp"
#include "kernels/cpu/product/narrow_words.hpp"

namespace caffe::kernels::cpu {
namespace {

std::shared_ptr<const PreparedWeights> PrepareFilters(const Context& context,
                                                      const ConvolutionGeometry& geometry,
                                                      const Tensor& weights) {
  if (weights.count() == 0) {
    return nullptr;
  }
  if (IsDepthwise(geometry, weights.shape())) {
    return std::make_shared<InterleavedFilters>(weights);
  }
  const int64_t inputs = weights.size(1) * geometry.groups;
  const bool paired = context.bfloat16 && PairsSteadyWeights(geometry, inputs, weights.size(0));
  return std::make_shared<PackedFilters>(weights, geometry.groups,
                                         !paired || MayBeWinograd(geometry), paired);
}

std::shared_ptr<const PreparedWeights> PrepareIntegers(const Context& context,
                                                       const QuantizedWeights& weights,
                                                       int64_t groups) {
  if (weights.shape().count() == 0) {
    return kernels::PrepareIntegers.Reference(context, weights, groups);
  }
  return std::make_shared<PackedIntegers>(weights, groups);
}

ElementType FactorType(const Context& context, const ConvolutionGeometry& geometry, const Shape& x,
                       const Shape& weights, WeightKind kind) {
  if (x.count() == 0 || weights.count() == 0) {
    return ElementType::kFloat32;
  }
  const ElementType type = kind == WeightKind::kInt8 ? ElementType::kUint8 : ElementType::kBFloat16;
  const bool rounds =
      kind == WeightKind::kInt8
          ? GroupsFillWords(geometry, x[1], weights[0], type)
          : Choose(context, geometry, Pass::kForward, x, ResultShape(geometry, x, weights),
                   kind == WeightKind::kFrozen) == Algorithm::kDirectInBfloat16;
  // A few planes are rounded as they are put side by side.
  return rounds && x[1] > 4 && x[1] % NumbersPerWord(type) == 0 ? type : ElementType::kFloat32;
}

Tensor Convolve(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                const Filters& filters, const Epilogue& epilogue) {
  const int64_t groups = geometry.groups;
  const QuantizedWeights* const quantized = IntegersOf(filters);
  if (x.count() == 0 || filters.shape().count() == 0) {
    return kernels::Convolve.Reference(
        context, geometry, kernels::StoredAs(context, x, ElementType::kFloat32), filters, epilogue);
  }
  if (quantized != nullptr &&
      !GroupsFillWords(geometry, x.size(1), filters.shape()[0], ElementType::kUint8)) {
    const Rounding input = quantized->input();
    const Elementwise round(Elementwise::kFakeQuantize, input.scale, input.zero_point);
    Context in_floats = context;
    in_floats.bfloat16 = false;
    return Convolve(
        in_floats, geometry,
        kernels::Map(context, round, kernels::StoredAs(context, x, ElementType::kFloat32)),
        {quantized->Restore(), filters.bias}, epilogue);
  }
  const Shape shape = ResultShape(geometry, x.shape(), filters.shape());
  const Algorithm algorithm = ForwardAlgorithm(context, geometry, x.shape(), filters);
  KernelLog::NoteAlgorithm(NameOf(algorithm));
  const FinishedResult result(context, shape, filters, epilogue);
  if (algorithm == Algorithm::kDepthwise) {
    DepthwiseConvolve(context, PlacementOf(geometry), WithAdjacentChannels(context, x),
                      WeightsOf(filters), result.finish(), result.tensor());
  } else if (algorithm == Algorithm::kWinograd) {
    const Tensor images = WithAdjacentChannels(context, x);
    const GroupedFilters floats = FilterWords(context, groups, filters, ElementType::kFloat32);
    for (int64_t g = 0; g < groups; ++g) {
      WinogradConvolve(context, GroupOf(images, 1, g, groups), floats.Of(g), geometry.pad,
                       result.finish().From(g * shape[1] / groups),
                       GroupOf(result.tensor(), 1, g, groups));
    }
  } else {
    const Rounding words = FactorRounding(algorithm, filters);
    DirectConvolve(context, PlacementOf(geometry), InputWords(context, x, words),
                   FilterWords(context, groups, filters, words.type), words, result.finish(),
                   result.tensor());
  }
  return result.tensor();
}

DOPPIO_TUNED_KERNEL(kCpu, PrepareFilters);
DOPPIO_TUNED_KERNEL(kCpu, PrepareIntegers);
DOPPIO_TUNED_KERNEL(kCpu, FactorType);
DOPPIO_TUNED_KERNEL(kCpu, Convolve);

}  // namespace
}  // namespace caffe::kernels::cpu
