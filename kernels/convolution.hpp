// Convolution over any number of spatial axes. Its two gradients also implement deconvolution.
// Except in the reference back end, images and addends may be held in bfloat16, and on a GPU
// weights too.
#pragma once

#include <cstdint>
#include <memory>

#include "kernels/convolution_geometry.hpp"
#include "kernels/epilogue.hpp"
#include "kernels/kernel.hpp"
#include "kernels/prepared_weights.hpp"

namespace caffe {
namespace kernels {

struct Filters {
  Tensor weights;                                             // (K, C / groups, kernel...).
  Tensor bias;                                                // (K), or undefined.
  std::shared_ptr<const PreparedWeights> prepared = nullptr;  // In place of `weights`.
  // The weights are not being trained, so from the second pass on they are likely to be prepared.
  bool steady = false;

  const Shape& shape() const { return prepared != nullptr ? prepared->shape() : weights.shape(); }
};
inline Filters On(const Context& context, Filters filters) {
  filters.weights = On(context, filters.weights);
  filters.bias = On(context, filters.bias);
  return filters;
}

// The part of `tensor`, along `axis`, that belongs to one group.
Tensor GroupOf(const Tensor& tensor, int axis, int64_t group, int64_t groups);

// x: (N, C, size...) -> y: (N, K, output size...). x may already be rounded to its FactorType.
extern Kernel<Tensor(const Context&, const ConvolutionGeometry&, const Tensor& x, const Filters&,
                     const Epilogue&)>
    Convolve;

// The weights packed in the format that Convolve reads fastest, with the same results; or null.
extern Kernel<std::shared_ptr<const PreparedWeights>(const Context&, const ConvolutionGeometry&,
                                                     const Tensor& weights)>
    PrepareFilters;

// The same for int8 weights in that many groups. Never null.
extern Kernel<std::shared_ptr<const PreparedWeights>(const Context&, const QuantizedWeights&,
                                                     int64_t groups)>
    PrepareIntegers;

enum class WeightKind { kChanging, kFrozen, kInt8 };

// The type that Convolve rounds its input to, if it runs faster on an input that is already
// rounded. Otherwise float32.
extern Kernel<ElementType(const Context&, const ConvolutionGeometry&, const Shape& x,
                          const Shape& weights, WeightKind)>
    FactorType;

// dy -> dx, of `x_shape`.
extern Kernel<Tensor(const Context&, const ConvolutionGeometry&, const Tensor& dy,
                     const Tensor& weights, const Shape& x_shape, const Epilogue&)>
    ConvolveInputGradient;

// x, dy -> the gradient of the weights.
extern Kernel<Tensor(const Context&, const ConvolutionGeometry&, const Tensor& x, const Tensor& dy)>
    ConvolveWeightGradient;

// Describes a call of one of the three kernels above, by shapes and types alone.
struct ConvolutionCall {
  enum Pass { kForward, kInputGradient, kWeightGradient };

  Pass pass;
  ConvolutionGeometry geometry;
  Shape x;  // Of the forward pass, as is y.
  Shape y;
  ElementType element;  // Of x.
  bool has_epilogue;    // A bias counts as an epilogue.

  Shape WeightShape() const { return Shape{y[1], x[1] / geometry.groups}.Append(geometry.kernel); }
};

// The call's peak scratch memory, assuming images in the back end's preferred layout and weights
// that are not prepared. Returns 0 if the back end cannot tell.
extern Kernel<size_t(const Context&, const ConvolutionCall&)> ConvolutionScratchBytes;

// im2col. x: (N, C, size...) -> columns: (N, C * kernel count, output size...), the input patch for
// each output position.
extern Kernel<Tensor(const Context&, const ConvolutionGeometry&, const Tensor& x)> Unfold;

// col2im, the transpose of Unfold: adds each patch back into a tensor of `x_shape`.
extern Kernel<Tensor(const Context&, const ConvolutionGeometry&, const Tensor& columns,
                     const Shape& x_shape)>
    Fold;

}  // namespace kernels
}  // namespace caffe
