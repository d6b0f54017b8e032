// The three passes of a convolution, each handed to the algorithm that suits it.
#include "kernels/convolution.hpp"

#include <algorithm>
#include <optional>

#include "base/threads.hpp"
#include "kernels/cpu/convolution/algorithm.hpp"
#include "kernels/cpu/convolution/depthwise.hpp"
#include "kernels/cpu/convolution/direct.hpp"
#include "kernels/cpu/convolution/onednn.hpp"
#include "kernels/cpu/convolution/quantized.hpp"
#include "kernels/cpu/convolution/winograd.hpp"
#include "kernels/cpu/element_runs.hpp"
#include "kernels/cpu/narrow_words.hpp"

namespace caffe::kernels::cpu {
namespace {

// Channels-last with any gaps between pixels, as a slice of a concatenation is.
Tensor WithAdjacentChannels(const Context& context, const Tensor& x) {
  return x.strides()[1] == 1 ? x : x.Clone(Layout::kChannelsLast, context.allocator);
}

// A few planes, such as a picture's, are read where they lie.
Tensor ForPatches(const Context& context, const Tensor& x) {
  return x.size(1) <= 4 ? x : WithAdjacentChannels(context, x);
}

Algorithm Noted(Algorithm algorithm) {
  KernelLog::NoteAlgorithm(NameOf(algorithm));
  return algorithm;
}

std::shared_ptr<const PreparedWeights> PrepareFilters(const Context& context,
                                                      const ConvolutionGeometry& geometry,
                                                      const Tensor& weights) {
  const Algorithm algorithm =
      ChooseByGroups(geometry, Pass::kForward, weights.size(1) * geometry.groups, weights.size(0));
  if (weights.count() == 0 || context.bfloat16 || algorithm == Algorithm::kOneDnn) {
    return nullptr;
  }
  if (algorithm == Algorithm::kDepthwise) {
    return std::make_shared<InterleavedFilters>(weights);
  }
  return std::make_shared<PackedFilters>(weights, geometry.groups);
}

// At any strides.
Tensor WeightsOf(const Filters& filters) {
  if (const auto* interleaved = dynamic_cast<const InterleavedFilters*>(filters.prepared.get())) {
    return interleaved->weights();
  }
  return filters.prepared != nullptr ? filters.prepared->Restore() : filters.weights;
}

// The activation as the inner loops take it, if they do.
std::optional<Finish> FinishOf(const Elementwise& activation) {
  Finish finish;
  if (activation.kind == Elementwise::kRelu) {
    finish.negative_slope = activation.a;
  } else if (activation.kind == Elementwise::kClip && activation.a == 0 && activation.b > 0) {
    finish.negative_slope = 0;
    finish.ceiling = activation.b;
  } else if (activation.kind != Elementwise::kIdentity) {
    return std::nullopt;
  }
  return finish;
}

// `y` is dense.
void MapInPlace(const Elementwise& f, const Tensor& y) {
  ParallelFor(y.count(), 1, [&](int64_t begin, int64_t end) {
    float* const run = y.data<float>() + begin;
    ApplyStep({ChainStep::kMap, f}, run, run, run, end - begin);
  });
}

// Calls write(finish, y), with as much of the epilogue as the inner loops take, and does the rest.
template <typename Write>
Tensor Finished(const Context& context, const Shape& shape, const Epilogue& epilogue,
                const Write& write) {
  const std::optional<Finish> activation = FinishOf(epilogue.activation);
  const Tensor addend =
      epilogue.addend.defined() ? context.ChannelsLast(epilogue.addend) : Tensor();
  Finish finish = activation.value_or(Finish());
  finish.scale = epilogue.affine.scale.data_or_null<float>();
  finish.shift = epilogue.affine.shift.data_or_null<float>();
  finish.addend = addend.data_or_null<float>();
  const Tensor y = epilogue.destination.defined() && activation && !addend.defined()
                       ? epilogue.destination
                       : context.Empty(shape, ElementType::kFloat32, Layout::kChannelsLast);
  write(finish, y);
  if (!activation) {
    MapInPlace(epilogue.activation, y);
  }
  return y;
}

void ConvolveFloats(const Context& context, const ConvolutionGeometry& geometry,
                    Algorithm algorithm, const Tensor& x, const Filters& filters,
                    const Finish& finish, const Tensor& y) {
  const int64_t groups = geometry.groups;
  if (algorithm == Algorithm::kDepthwise) {
    DepthwiseConvolve(context, geometry, false, WithAdjacentChannels(context, x),
                      WeightsOf(filters), finish, y);
    return;
  }
  if (algorithm == Algorithm::kDirectInBfloat16) {
    const GroupFilters pairs = {PairHalves(context, WeightsOf(filters), 1)};
    DirectConvolve(
        context, geometry, PairHalves(context, WithAdjacentChannels(context, x), 1),
        [&](int64_t /*group*/) { return pairs; }, Words::kBfloat16Pairs, finish, y);
    return;
  }
  const auto* const packed = dynamic_cast<const PackedFilters*>(filters.prepared.get());
  const Tensor weights =
      packed != nullptr && packed->groups() == groups ? Tensor() : WeightsOf(filters);
  const auto of_group = [&](int64_t g) {
    return weights.defined() ? GroupFilters{GroupOf(weights, 0, g, groups)} : packed->Of(g);
  };
  if (algorithm != Algorithm::kWinograd) {
    DirectConvolve(context, geometry, ForPatches(context, x), of_group, Words::kFloats, finish, y);
    return;
  }
  const Tensor images = WithAdjacentChannels(context, x);
  for (int64_t g = 0; g < groups; ++g) {
    const int64_t channel = g * y.size(1) / groups;
    WinogradConvolve(context, GroupOf(images, 1, g, groups), of_group(g), geometry.pad,
                     finish.From(channel, channel), GroupOf(y, 1, g, groups));
  }
}

Tensor Convolve(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                const Filters& filters, const Epilogue& epilogue, KernelCache* cache) {
  const auto* const quantized = dynamic_cast<const QuantizedWeights*>(filters.prepared.get());
  if (x.count() == 0 || (quantized != nullptr && !CanConvolveBytes(geometry, *quantized))) {
    return kernels::Convolve.Reference(context, geometry, x, filters, epilogue, cache);
  }
  const Shape shape =
      Shape{x.size(0), filters.shape()[0]}.Append(geometry.OutputSize(x.shape().Sub(2)));
  Epilogue biased = epilogue;
  biased.affine = Compose(context, {Tensor(), filters.bias}, epilogue.affine);
  if (quantized != nullptr) {
    KernelLog::NoteAlgorithm("direct, int8");
    biased.affine = Compose(context, quantized->to_real(), biased.affine);
    return Finished(context, shape, biased, [&](const Finish& finish, const Tensor& y) {
      ConvolveBytes(context, geometry, x, *quantized, finish, y);
    });
  }
  const Algorithm algorithm = Noted(Choose(context, geometry, Pass::kForward, x.shape(), shape));
  if (algorithm == Algorithm::kOneDnn) {
    const Tensor y = OneDnnConvolve(context, geometry, context.ChannelsLast(x),
                                    context.Plain(WeightsOf(filters)), shape, cache);
    if (y.defined()) {
      return ApplyEpilogue(context, biased, y);
    }
  }
  return Finished(context, shape, biased, [&](const Finish& finish, const Tensor& y) {
    ConvolveFloats(context, geometry, algorithm, x, filters, finish, y);
  });
}

Tensor ConvolveInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                             const Tensor& any_dy, const Tensor& weights, const Shape& x_shape,
                             KernelCache* cache) {
  if (any_dy.count() == 0 || x_shape.count() == 0) {
    return context.Zeros(x_shape, any_dy.type());
  }
  const Tensor dy = WithAdjacentChannels(context, any_dy);
  const Algorithm algorithm =
      Noted(Choose(context, geometry, Pass::kInputGradient, dy.shape(), x_shape));
  if (algorithm == Algorithm::kOneDnn) {
    Tensor dx = OneDnnInputGradient(context, geometry, context.ChannelsLast(dy),
                                    context.Plain(weights), x_shape, cache);
    if (dx.defined()) {
      return dx;
    }
  }
  Tensor dx = context.Empty(x_shape, dy.type(), Layout::kChannelsLast);
  if (algorithm == Algorithm::kDepthwise) {
    DepthwiseConvolve(context, geometry, true, dy, weights, {}, dx);
  } else if (algorithm == Algorithm::kWinograd) {
    const int64_t last = geometry.kernel[0] - 1;
    const Tensor turned = weights.Every(2, last, -1, last + 1).Every(3, last, -1, last + 1);
    for (int64_t g = 0, groups = geometry.groups; g < groups; ++g) {
      WinogradConvolve(
          context, GroupOf(dy, 1, g, groups), {GroupOf(turned, 0, g, groups).SwapAxes(0, 1)},
          {last - geometry.pad[0], last - geometry.pad[1]}, {}, GroupOf(dx, 1, g, groups));
    }
  } else if (algorithm == Algorithm::kDirectInBfloat16) {
    DirectInputGradient(context, geometry, PairHalves(context, dy, 1),
                        PairHalves(context, weights, 0), Words::kBfloat16Pairs, dx);
  } else {
    DirectInputGradient(context, geometry, dy, weights, Words::kFloats, dx);
  }
  return dx;
}

Tensor ConvolveWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                              const Tensor& x, const Tensor& any_dy, KernelCache* cache) {
  const int64_t groups = geometry.groups;
  const Shape shape = Shape{any_dy.size(1), x.size(1) / groups}.Append(geometry.kernel);
  if (x.count() == 0 || any_dy.count() == 0) {
    return context.Zeros(shape, x.type());
  }
  const Tensor dy = WithAdjacentChannels(context, any_dy);
  const Algorithm algorithm =
      Noted(Choose(context, geometry, Pass::kWeightGradient, x.shape(), dy.shape()));
  if (algorithm == Algorithm::kOneDnn) {
    Tensor dw = OneDnnWeightGradient(context, geometry, context.ChannelsLast(x),
                                     context.ChannelsLast(dy), cache);
    if (dw.defined()) {
      return dw;
    }
  }
  if (algorithm == Algorithm::kDepthwise) {
    return DepthwiseWeightGradient(context, geometry, WithAdjacentChannels(context, x), dy);
  }
  if (algorithm == Algorithm::kDirectInBfloat16) {
    return DirectWeightGradient(context, geometry, PairHalves(context, ForPatches(context, x), 0),
                                PairHalves(context, dy, 0), Words::kBfloat16Pairs);
  }
  if (algorithm != Algorithm::kWinograd) {
    return DirectWeightGradient(context, geometry, ForPatches(context, x), dy, Words::kFloats);
  }
  const Tensor images = WithAdjacentChannels(context, x);
  Tensor dw = context.Empty(shape, x.type(), Layout::kChannelsLast);
  for (int64_t g = 0; g < groups; ++g) {
    WinogradWeightGradient(context, GroupOf(images, 1, g, groups), GroupOf(dy, 1, g, groups),
                           geometry.pad, GroupOf(dw, 0, g, groups));
  }
  return dw;
}

// The two factors in pairs, and what the direct algorithm takes for those.
size_t Bfloat16ScratchBytes(ConvolutionCall call) {
  Shape other = call.WeightShape();
  if (call.pass == Pass::kForward) {
    call.x = PairedShape(call.x, 1);
    other = PairedShape(other, 1);
  } else if (call.pass == Pass::kInputGradient) {
    call.y = PairedShape(call.y, 1);
    other = PairedShape(other, 0);
  } else {
    call.x = PairedShape(call.x, 0);
    call.y = PairedShape(call.y, 0);
    other = call.y;
  }
  const Shape& images = call.pass == Pass::kInputGradient ? call.y : call.x;
  return (images.count() + other.count()) * sizeof(float) + DirectScratchBytes(call);
}

size_t ConvolutionScratchBytes(const Context& context, const ConvolutionCall& call) {
  if (call.x.count() == 0 || call.y.count() == 0) {
    return 0;
  }
  const Shape& from = call.pass == Pass::kInputGradient ? call.y : call.x;
  const Shape& to = call.pass == Pass::kInputGradient ? call.x : call.y;
  const int64_t groups = call.geometry.groups;
  switch (Choose(context, call.geometry, call.pass, from, to)) {
    case Algorithm::kDepthwise:
      return DepthwiseScratchBytes(call);
    case Algorithm::kWinograd:
      return (call.pass == Pass::kWeightGradient ? WinogradWeightGradientBytes
                                                 : WinogradConvolveBytes)(
          call.geometry.kernel[0], from[1] / groups, to.With(1, to[1] / groups));
    case Algorithm::kDirectInBfloat16:
      return Bfloat16ScratchBytes(call);
    case Algorithm::kOneDnn:
      if (const std::optional<size_t> bytes = OneDnnScratchBytes(call)) {
        // Its epilogue is a pass of its own, into new memory.
        return std::max(*bytes, call.has_epilogue ? to.count() * sizeof(float) : 0);
      }
      [[fallthrough]];
    default:
      return DirectScratchBytes(call);
  }
}

DOPPIO_TUNED_KERNEL(kCpu, PrepareFilters);
DOPPIO_TUNED_KERNEL(kCpu, Convolve);
DOPPIO_TUNED_KERNEL(kCpu, ConvolveInputGradient);
DOPPIO_TUNED_KERNEL(kCpu, ConvolveWeightGradient);
DOPPIO_TUNED_KERNEL(kCpu, ConvolutionScratchBytes);

}  // namespace
}  // namespace caffe::kernels::cpu
