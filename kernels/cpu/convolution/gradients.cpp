// The two gradients of a convolution, each handed to the algorithm that suits it.
#include <vector>

#include "base/threads.hpp"
#include "kernels/convolution.hpp"
#include "kernels/cpu/convolution/algorithm.hpp"
#include "kernels/cpu/convolution/depthwise.hpp"
#include "kernels/cpu/convolution/direct.hpp"
#include "kernels/cpu/convolution/images.hpp"
#include "kernels/cpu/convolution/merged_groups.hpp"
#include "kernels/cpu/convolution/patches.hpp"
#include "kernels/cpu/convolution/winograd.hpp"
#include "kernels/cpu/finished_result.hpp"
#include "kernels/cpu/product/narrow_words.hpp"

namespace caffe::kernels::cpu {
namespace {

Algorithm Noted(Algorithm algorithm) {
  KernelLog::NoteAlgorithm(NameOf(algorithm));
  return algorithm;
}

Tensor AsFloats(const Context& context, const Tensor& x) {
  return kernels::StoredAs(context, x, ElementType::kFloat32);
}

// For positions that no tap reaches.
void FinishZeros(const Finish& finish, const Tensor& part) {
  const Axes pixels = PixelAxes(part);
  const std::vector<float> zeros(part.size(1));
  ParallelFor(pixels.count(), part.size(1), [&](int64_t begin, int64_t end) {
    for (int64_t pixel = begin; pixel < end; ++pixel) {
      int64_t offset = 0;
      pixels.Offsets(pixel, 1, &offset);
      FinishRow(finish, zeros.data(), static_cast<int64_t>(zeros.size()), offset);
    }
  });
}

// Calls convolve(phase, finish, part of dx) for each phase that has taps.
template <typename Convolve>
void ByPhases(const ConvolutionGeometry& geometry, const FinishedResult& dx,
              const Convolve& convolve) {
  ForEachPhase(geometry, dx.tensor().shape().Sub(2), [&](const Phase& phase) {
    const Tensor part = phase.PartOf(dx.tensor());
    phase.taps.count() == 0 ? FinishZeros(dx.FinishOf(part), part)
                            : convolve(phase, dx.FinishOf(part), part);
  });
}

void WinogradInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                           const Tensor& dy, const Tensor& weights, const FinishedResult& dx) {
  const int64_t last = geometry.kernel[0] - 1;
  const int64_t groups = geometry.groups;
  const GroupedFilters turned = GroupedFilters::Transposed(
      weights.Every(2, last, -1, last + 1).Every(3, last, -1, last + 1), groups);
  for (int64_t g = 0; g < groups; ++g) {
    const Tensor part = GroupOf(dx.tensor(), 1, g, groups);
    WinogradConvolve(context, GroupOf(dy, 1, g, groups), turned.Of(g),
                     {last - geometry.pad[0], last - geometry.pad[1]},
                     dx.finish().From(g * part.size(1)), part);
  }
}

void DirectInputGradient(const Context& context, const ConvolutionGeometry& geometry, bool paired,
                         const Tensor& dy, const Tensor& weights, const FinishedResult& dx) {
  const int64_t groups = GroupsAfterMerging(geometry.groups, dx.tensor().size(1));
  const Tensor merged = MergeGroups(context, weights, geometry.groups, groups);
  const Tensor images = paired ? PackWords(context, dy, 1, kToBfloat16) : AsFloats(context, dy);
  const Tensor filters = paired ? PackWords(context, merged, 0, kToBfloat16) : merged;
  ByPhases(geometry, dx, [&](const Phase& phase, const Finish& finish, const Tensor& part) {
    DirectConvolve(context, phase.placement, images,
                   GroupedFilters::Transposed(phase.TapsOf(filters), groups),
                   paired ? kToBfloat16 : Rounding(), finish, part);
  });
}

Tensor ConvolveInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                             const Tensor& any_dy, const Tensor& weights, const Shape& x_shape,
                             const Epilogue& epilogue) {
  if (any_dy.count() == 0 || x_shape.count() == 0) {
    return ApplyEpilogue(context, epilogue, context.Zeros(x_shape, weights.type()));
  }
  const Tensor dy = WithAdjacentChannels(context, any_dy);
  const Algorithm algorithm =
      Noted(Choose(context, geometry, Pass::kInputGradient, dy.shape(), x_shape));
  const FinishedResult dx(context, x_shape, {}, epilogue);
  if (algorithm == Algorithm::kDepthwise) {
    ByPhases(geometry, dx, [&](const Phase& phase, const Finish& finish, const Tensor& part) {
      DepthwiseConvolve(context, phase.placement, dy, phase.TapsOf(weights), finish, part);
    });
  } else if (algorithm == Algorithm::kWinograd) {
    WinogradInputGradient(context, geometry, dy, weights, dx);
  } else {
    DirectInputGradient(context, geometry, algorithm == Algorithm::kDirectInBfloat16, dy, weights,
                        dx);
  }
  return dx.tensor();
}

Tensor WinogradWeightGradients(const Context& context, const ConvolutionGeometry& geometry,
                               const Tensor& x, const Tensor& dy, const Shape& shape) {
  Tensor dw = context.Empty(shape, ElementType::kFloat32, Layout::kChannelsLast);
  for (int64_t g = 0, groups = geometry.groups; g < groups; ++g) {
    WinogradWeightGradient(context, GroupOf(x, 1, g, groups), GroupOf(dy, 1, g, groups),
                           geometry.pad, GroupOf(dw, 0, g, groups));
  }
  return dw;
}

Tensor ConvolveWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                              const Tensor& x, const Tensor& any_dy) {
  const Shape shape = Shape{any_dy.size(1), x.size(1) / geometry.groups}.Append(geometry.kernel);
  if (x.count() == 0 || any_dy.count() == 0) {
    return context.Zeros(shape, ElementType::kFloat32);
  }
  const Tensor dy = WithAdjacentChannels(context, any_dy);
  const Algorithm algorithm =
      Noted(Choose(context, geometry, Pass::kWeightGradient, x.shape(), dy.shape()));
  if (algorithm == Algorithm::kDepthwise) {
    return DepthwiseWeightGradient(context, geometry, WithAdjacentChannels(context, x), dy);
  }
  if (algorithm == Algorithm::kWinograd) {
    return WinogradWeightGradients(context, geometry, WithAdjacentChannels(context, x), dy, shape);
  }
  ConvolutionGeometry merged = geometry;
  merged.groups = GroupsAfterMerging(geometry.groups, dy.size(1));
  const Tensor images = ForPatches(context, x);
  const Tensor wide =
      algorithm == Algorithm::kDirectInBfloat16
          ? DirectWeightGradient(context, merged, PackWords(context, images, 0, kToBfloat16),
                                 PackWords(context, dy, 0, kToBfloat16), Words::kBfloat16Pairs)
          : DirectWeightGradient(context, merged, AsFloats(context, images), AsFloats(context, dy),
                                 Words::kFloats);
  return SeparateGroups(context, wide, geometry.groups, merged.groups);
}

DOPPIO_TUNED_KERNEL(kCpu, ConvolveInputGradient);
DOPPIO_TUNED_KERNEL(kCpu, ConvolveWeightGradient);

}  // namespace
}  // namespace caffe::kernels::cpu
