// Which algorithm runs a convolution, as a function of its sizes and the vector width.
#include "kernels/convolution.hpp"

#include "kernels/cpu/block_product.hpp"
#include "kernels/cpu/depthwise.hpp"
#include "kernels/cpu/direct_convolution.hpp"
#include "kernels/cpu/onednn.hpp"
#include "kernels/cpu/partition.hpp"
#include "kernels/cpu/winograd.hpp"

namespace caffe::kernels::cpu {
namespace {

enum class Algorithm { kDirect, kWinograd, kDepthwise, kOneDnn };

// For a pass that reads the images `from` and writes, or weighs by, the images `to`.
Algorithm Choose(const ConvolutionGeometry& geometry, const Shape& from, const Shape& to,
                 bool forward) {
  const int64_t groups = geometry.groups;
  if (from.rank() == 4 && groups > 1 && groups == from[1] && groups == to[1]) {
    return Algorithm::kDepthwise;
  }
  // A narrow group would leave most of a panel empty. That costs the backward passes more.
  if (groups > 1 &&
      (forward ? 4 * to[1] < groups * PanelWidth() : 2 * to[1] <= groups * PanelWidth())) {
    return Algorithm::kOneDnn;
  }
  if (from.rank() != 4) {
    return Algorithm::kDirect;
  }
  const Shape ones = {1, 1};
  const int64_t size = geometry.kernel[0];
  if ((size != 3 && size != 5) || geometry.kernel[1] != size || geometry.stride != ones ||
      geometry.dilation != ones) {
    return Algorithm::kDirect;
  }
  // In multiply-adds. A transform costs this many at each point; that of the weights, in tiles.
  constexpr double kTransformCost = 14;
  constexpr double kWeightCost = 5;
  const int64_t step = kWinogradTile + 1 - size;
  const int64_t inputs = from[1] / groups;
  const double outputs = RoundUp(to[1] / groups, PanelWidth() / 2);
  const double tiles = to[0] * CeilDivide(to[2], step) * CeilDivide(to[3], step);
  const double winograd =
      kWinogradTile * kWinogradTile *
      ((tiles + kWeightCost) * inputs * outputs + tiles * kTransformCost * (inputs + outputs));
  const double direct = to[0] * to.count(2) * size * size * inputs * outputs;
  return winograd < direct ? Algorithm::kWinograd : Algorithm::kDirect;
}

// Channels-last with any gaps between pixels, as a slice of a concatenation is.
Tensor WithAdjacentChannels(const Context& context, const Tensor& x) {
  return x.strides()[1] == 1 ? x : x.Clone(Layout::kChannelsLast, context.allocator);
}

// A few planes, such as a picture's, are read where they lie.
Tensor ForPatches(const Context& context, const Tensor& x) {
  return x.size(1) <= 4 ? x : WithAdjacentChannels(context, x);
}

Tensor Convolve(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                const Filters& filters, const Epilogue& epilogue, KernelCache* cache) {
  if (x.count() == 0) {
    return kernels::Convolve.Reference(context, geometry, x, filters, epilogue, cache);
  }
  const Tensor& weights = filters.weights;
  const Shape shape =
      Shape{x.size(0), weights.size(0)}.Append(geometry.OutputSize(x.shape().Sub(2)));
  const Algorithm algorithm = Choose(geometry, x.shape(), shape, true);
  Epilogue biased = epilogue;
  biased.affine = Compose(context, {Tensor(), filters.bias}, epilogue.affine);
  if (algorithm == Algorithm::kOneDnn) {
    const Tensor y = OneDnnConvolve(context, geometry, context.ChannelsLast(x),
                                    context.Plain(weights), shape, cache);
    if (y.defined()) {
      return ApplyEpilogue(context, biased, y);
    }
  }
  const bool relu = epilogue.activation.kind == Elementwise::kRelu;
  const bool finishes = relu || epilogue.activation.kind == Elementwise::kIdentity;
  const Tensor addend =
      epilogue.addend.defined() ? context.ChannelsLast(epilogue.addend) : Tensor();
  const Finish finish = {biased.affine.scale.data_or_null<float>(),
                         biased.affine.shift.data_or_null<float>(), addend.data_or_null<float>(),
                         relu ? static_cast<float>(epilogue.activation.a) : 1};
  const Tensor y = epilogue.destination.defined() && finishes && !addend.defined()
                       ? epilogue.destination
                       : context.Empty(shape, x.type(), Layout::kChannelsLast);
  if (algorithm == Algorithm::kDepthwise) {
    DepthwiseConvolve(context, geometry, false, WithAdjacentChannels(context, x), weights, finish,
                      y);
  } else if (algorithm == Algorithm::kWinograd) {
    const Tensor images = WithAdjacentChannels(context, x);
    for (int64_t g = 0, groups = geometry.groups; g < groups; ++g) {
      const int64_t channel = g * shape[1] / groups;
      WinogradConvolve(context, GroupOf(images, 1, g, groups), GroupOf(weights, 0, g, groups),
                       geometry.pad, finish.From(channel, channel), GroupOf(y, 1, g, groups));
    }
  } else {
    DirectConvolve(context, geometry, ForPatches(context, x), weights, finish, y);
  }
  return finishes ? y : kernels::Map(context, epilogue.activation, y);
}

Tensor ConvolveInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                             const Tensor& any_dy, const Tensor& weights, const Shape& x_shape,
                             KernelCache* cache) {
  if (any_dy.count() == 0 || x_shape.count() == 0) {
    return context.Zeros(x_shape, any_dy.type());
  }
  const Tensor dy = WithAdjacentChannels(context, any_dy);
  const Algorithm algorithm = Choose(geometry, dy.shape(), x_shape, false);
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
          context, GroupOf(dy, 1, g, groups), GroupOf(turned, 0, g, groups).SwapAxes(0, 1),
          {last - geometry.pad[0], last - geometry.pad[1]}, {}, GroupOf(dx, 1, g, groups));
    }
  } else {
    DirectInputGradient(context, geometry, dy, weights, dx);
  }
  return dx;
}

Tensor ConvolveWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                              const Tensor& x, const Tensor& any_dy, KernelCache* cache) {
  const int64_t groups = geometry.groups;
  const Shape shape = Shape{any_dy.size(1), x.size(1) / groups}.Append(geometry.kernel);
  if (x.count() == 0) {
    return context.Zeros(shape, x.type());
  }
  const Tensor dy = WithAdjacentChannels(context, any_dy);
  const Algorithm algorithm = Choose(geometry, x.shape(), dy.shape(), false);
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
  if (algorithm != Algorithm::kWinograd) {
    return DirectWeightGradient(context, geometry, ForPatches(context, x), dy);
  }
  const Tensor images = WithAdjacentChannels(context, x);
  Tensor dw = context.Empty(shape, x.type(), Layout::kChannelsLast);
  for (int64_t g = 0; g < groups; ++g) {
    WinogradWeightGradient(context, GroupOf(images, 1, g, groups), GroupOf(dy, 1, g, groups),
                           geometry.pad, GroupOf(dw, 0, g, groups));
  }
  return dw;
}

DOPPIO_TUNED_KERNEL(kCpu, Convolve);
DOPPIO_TUNED_KERNEL(kCpu, ConvolveInputGradient);
DOPPIO_TUNED_KERNEL(kCpu, ConvolveWeightGradient);

}  // namespace
}  // namespace caffe::kernels::cpu
