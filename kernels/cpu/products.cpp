// Matrix products and convolutions, on oneDNN.
#include "base/random.hpp"
#include "base/threads.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/blas.hpp"
#include "kernels/convolution.hpp"
#include "kernels/cpu/derived_weights.hpp"
#include "kernels/cpu/onednn.hpp"

namespace caffe::kernels::cpu {
namespace {

using Problem = OneDnnConvolution::Problem;

struct PreparedPass {
  explicit PreparedPass(const Problem& problem) : convolution(problem) {}

  OneDnnConvolution convolution;
  DerivedWeights packed;
};

PreparedPass& Prepare(KernelCache* cache, const Problem& problem) {
  struct Passes {
    explicit Passes(bool /*key*/) {}
    KernelCache each[3];
  };
  return cache->Get<Passes>(true).each[problem.pass].Get<PreparedPass>(problem);
}

Tensor MatMul(const Context& context, const Tensor& a, const Tensor& b) {
  const Shape shape = ProductShape(a, b);
  if (a.count() == 0 || b.count() == 0) {
    return context.Zeros(shape, a.type());
  }
  Tensor y = context.Empty(shape, a.type());
  OneDnnMatMul(context, a, b, y);
  return y;
}

// The epilogue's scale goes into the weights, its shift into the bias, and a ReLU into oneDNN.
Tensor Convolve(const Context& context, const ConvolutionGeometry& geometry, const Tensor& x,
                const Filters& filters, const Epilogue& epilogue, KernelCache* cache) {
  const ChannelAffine affine = Compose(context, {Tensor(), filters.bias}, epilogue.affine);
  const bool relu = epilogue.activation.kind == Elementwise::kRelu;
  Shape y_shape = {x.size(0), filters.weights.size(0)};
  y_shape.Append(geometry.OutputSize(x.shape().Sub(2)));
  PreparedPass& pass = Prepare(
      cache, {OneDnnConvolution::kForward, geometry, x.shape(), y_shape, ThreadCount(),
              affine.shift.defined(), relu ? static_cast<float>(epilogue.activation.a) : 1});
  if (!pass.convolution.supported()) {
    return kernels::Convolve.Reference(context, geometry, x, filters, epilogue, cache);
  }
  const uint64_t version = Random(filters.version).ForkAt(epilogue.version).state();
  const Tensor packed = pass.packed.Get(context, version, [&](const Context& owner) {
    Tensor weights = context.Plain(filters.weights);
    if (affine.scale.defined()) {
      const Shape per_filter = Shape::Filled(weights.rank(), 1).With(0, weights.size(0));
      weights = kernels::Multiply(context, weights, affine.scale.Reshape(per_filter));
    }
    return pass.convolution.Pack(owner, weights);
  });
  const Tensor y = pass.convolution.Forward(context, context.ChannelsLast(x), packed, affine.shift);
  return relu ? y : ApplyEpilogue(context, {{}, epilogue.activation}, y);
}

Tensor ConvolveInputGradient(const Context& context, const ConvolutionGeometry& geometry,
                             const Tensor& dy, const Filters& filters, const Shape& x_shape,
                             KernelCache* cache) {
  PreparedPass& pass = Prepare(
      cache, {OneDnnConvolution::kInputGradient, geometry, x_shape, dy.shape(), ThreadCount()});
  if (!pass.convolution.supported()) {
    return kernels::ConvolveInputGradient.Reference(context, geometry, dy, filters, x_shape, cache);
  }
  const Tensor packed = pass.packed.Get(context, filters.version, [&](const Context& owner) {
    return pass.convolution.Pack(owner, context.Plain(filters.weights));
  });
  return pass.convolution.InputGradient(context, context.ChannelsLast(dy), packed);
}

Tensor ConvolveWeightGradient(const Context& context, const ConvolutionGeometry& geometry,
                              const Tensor& x, const Tensor& dy, KernelCache* cache) {
  const PreparedPass& pass = Prepare(
      cache, {OneDnnConvolution::kWeightGradient, geometry, x.shape(), dy.shape(), ThreadCount()});
  if (!pass.convolution.supported()) {
    return kernels::ConvolveWeightGradient.Reference(context, geometry, x, dy, cache);
  }
  return pass.convolution.WeightGradient(context, context.ChannelsLast(x),
                                         context.ChannelsLast(dy));
}

DOPPIO_TUNED_KERNEL(kCpu, MatMul);
DOPPIO_TUNED_KERNEL(kCpu, Convolve);
DOPPIO_TUNED_KERNEL(kCpu, ConvolveInputGradient);
DOPPIO_TUNED_KERNEL(kCpu, ConvolveWeightGradient);

}  // namespace
}  // namespace caffe::kernels::cpu
