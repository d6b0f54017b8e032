// A fully connected layer, with as much as the library can do inside its products.
#include <utility>

#include "kernels/arithmetic.hpp"
#include "kernels/cuda/channel_sums.hpp"
#include "kernels/cuda/finish.hpp"
#include "kernels/cuda/padded_rows.hpp"
#include "kernels/cuda/product/factors.hpp"
#include "kernels/cuda/product/products.hpp"
#include "kernels/gemm.hpp"

namespace caffe::kernels::cuda {
namespace {

Tensor StackOfOne(const Tensor& matrix) {
  return matrix.defined() ? matrix.Broadcast(Shape{1}.Append(matrix.shape())) : matrix;
}

// Moves the first steps of `epilogue` into `product`, and returns the others. A ReLU stays out, as
// cuBLASLt's turns NaN into 0, and would hide that a net has diverged.
Epilogue MoveInto(Product* product, Epilogue epilogue, const Tensor& bias) {
  if (epilogue.affine.scale.defined()) {
    return epilogue;
  }
  product->extra = bias.defined() ? Product::kBias : Product::kNothing;
  product->vector = bias.raw_data();
  epilogue.affine.shift = Tensor();
  if (epilogue.addend.defined()) {
    if (epilogue.addend.type() != product->type || !epilogue.addend.Is(Layout::kPlain)) {
      return epilogue;
    }
    product->accumulate = true;
    product->addend = std::exchange(epilogue.addend, Tensor()).raw_data();
  }
  if (epilogue.activation.kind == Elementwise::kGeluTanh && product->rounding != Rounding::kNone) {
    product->extra = bias.defined() ? Product::kBiasAndGelu : Product::kGelu;
    epilogue.activation = Elementwise();
  }
  return epilogue;
}

// Tensor cores are several times slower on rows that are not aligned. Where that matters, as for a
// vocabulary, the rows are padded.
Tensor EmptyProduct(const Context& context, const Shape& shape, ElementType type,
                    const Epilogue& epilogue) {
  constexpr int64_t kFewestPaddedColumns = 1024;
  const bool pads = (context.bfloat16 || context.tensor_float32) &&
                    shape[1] > kFewestPaddedColumns && !epilogue.addend.defined() &&
                    epilogue.activation.kind == Elementwise::kIdentity;
  return pads ? EmptyPaddedRows(context, shape[0], shape[1], type) : context.Empty(shape, type);
}

template <typename T>
Tensor Gemm(const Context& context, const Tensor& x, const Filters& filters,
            const Epilogue& epilogue) {
  Epilogue biased = epilogue;
  biased.affine = Compose(context, {Tensor(), filters.bias}, epilogue.affine);
  const Tensor weights =
      filters.prepared != nullptr ? context.Here(filters.prepared->Restore()) : filters.weights;
  if (x.count() == 0 || weights.count() == 0) {
    return FinishedProduct<T>(context, kernels::MatMul(context, x, weights.Transposed()), biased);
  }
  const BlasFactors factors = AsFactors(context, {StackOfOne(x), StackOfOne(weights.Transposed())});
  const bool narrow = epilogue.rounding == kToBfloat16 && IsHeldNarrow(factors[0]);
  const Tensor y = EmptyProduct(context, {x.size(0), weights.size(0)},
                                narrow ? ElementType::kBFloat16 : SumTypeOf(x), epilogue);
  const Product plain = ProductOf(context, factors[0], factors[1], StackOfOne(y));
  Product fused = plain;
  const Tensor bias = kernels::StoredAs(context, biased.affine.shift, y.type());
  const Epilogue rest = MoveInto(&fused, biased, bias);
  const bool fuses = GpuOf(context).CanMultiply(fused);
  GpuOf(context).Multiply(fuses ? fused : plain);
  return FinishedProduct<T>(context, y, fuses ? rest : biased);
}

// The gradient of the bias. Where dy is still to be rounded, that happens in the same pass.
Tensor SumRows(const Context& context, Tensor* dy) {
  if (!IsRowMajor(StackOfOne(*dy)) || dy->size(1) == 1) {
    *dy = context.Plain(*dy);
  }
  if (dy->type() != ElementType::kFloat32 || !RoundsFactors(context)) {
    return ChannelSums(context, *dy);
  }
  const Tensor exact = std::exchange(
      *dy, EmptyPaddedRows(context, dy->size(0), dy->size(1), ElementType::kBFloat16));
  return RoundAndSum(context, exact, *dy);
}

GemmGradients GemmGradient(const Context& context, const Tensor& x, const Tensor& weights,
                           const Tensor& any_dy, GemmGradientOptions options) {
  const ElementType type = SumTypeOf(any_dy);
  const ElementType dx_type = options.narrows ? ElementType::kBFloat16 : type;
  if (x.count() == 0 || any_dy.count() == 0) {
    const Shape filters = {any_dy.size(1), x.size(1)};
    return {context.Zeros(x.shape(), dx_type),
            context.Zeros(options.transposed ? Shape{filters[1], filters[0]} : filters, type),
            context.Zeros({filters[0]}, type)};
  }
  Tensor dy = any_dy;
  GemmGradients gradients;
  if (options.has_bias) {
    gradients.d_bias = SumRows(context, &dy);
  }
  const auto [x_factor, weights_factor, dy_factor] =
      AsFactors(context, {StackOfOne(x), StackOfOne(weights), StackOfOne(dy)});
  const Tensor left = (options.transposed ? x_factor : dy_factor).Transposed();
  const Tensor right = options.transposed ? dy_factor : x_factor;
  gradients.d_weights = context.Empty({left.size(1), right.size(2)}, type);
  GpuOf(context).Multiply(ProductOf(context, left, right, StackOfOne(gradients.d_weights)));
  if (weights.defined()) {
    const Tensor dx = context.Empty(x.shape(), IsHeldNarrow(dy_factor) ? dx_type : type);
    GpuOf(context).Multiply(ProductOf(context, dy_factor, weights_factor, StackOfOne(dx)));
    gradients.dx = kernels::StoredAs(context, dx, dx_type);
  }
  return gradients;
}

}  // namespace

DOPPIO_CUDA_KERNEL(Gemm);
DOPPIO_TUNED_KERNEL(kCuda, GemmGradient);
DOPPIO_CUDA_BY_REFERENCE(GemmScratchBytes);
DOPPIO_CUDA_BY_REFERENCE(PrepareGemm);

}  // namespace caffe::kernels::cuda
