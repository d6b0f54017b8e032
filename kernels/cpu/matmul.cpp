#include <cstdlib>
#include <string_view>

#include "kernels/arithmetic.hpp"
#include "kernels/cpu/block_product.hpp"
#include "kernels/cpu/instruction_set.hpp"
#include "kernels/cpu/matrix_product.hpp"
#include "kernels/cpu/narrow_words.hpp"
#include "kernels/cpu/row_dots.hpp"

namespace caffe::kernels::cpu {
namespace {

MatrixView ViewOf(const Tensor& matrix) {
  return {matrix.data<float>(),
          {matrix.size(0), matrix.strides()[0]},
          {matrix.size(1), matrix.strides()[1]}};
}

Tensor Product(const Context& context, const Tensor& a, const Tensor& b, Words words) {
  const Shape shape = {a.size(0), b.size(1)};
  if (shape[0] > 1 && shape[0] <= 4 * PanelWidth() && shape[1] > 4 * shape[0] &&
      b.strides()[0] == 1) {
    // A small batch through large weights: on the left of a product, those need no packing.
    const Tensor transposed = context.Empty({shape[1], shape[0]}, a.type());
    MultiplyViews(context, ViewOf(b).Transposed(), {ViewOf(a).Transposed(), words},
                  ViewOf(transposed));
    return context.Plain(transposed.Transposed());
  }
  Tensor y = context.Empty(shape, a.type());
  MultiplyViews(context, ViewOf(a), {ViewOf(b), words}, ViewOf(y));
  return y;
}

Tensor MatMul(const Context& context, const Tensor& a, const Tensor& b) {
  const Shape shape = ProductShape(a, b);
  if (a.count() == 0 || b.count() == 0) {
    return context.Zeros(shape, a.type());
  }
  if (context.bfloat16 && WorthPairing(shape[0], shape[1], b.size(0))) {
    KernelLog::NoteAlgorithm("bf16");
    return Product(context, PairHalves(context, a, 1), PairHalves(context, b, 0),
                   Words::kBfloat16Pairs);
  }
  if (shape[0] > 1 || b.strides()[0] != 1) {
    return Product(context, a, b, Words::kFloats);
  }
  Tensor y = context.Empty(shape, a.type());
  const Tensor vector = context.Plain(a);
  RowDots(Words::kFloats, b.data<float>(), b.strides()[1], shape[1], vector.data<float>(),
          b.size(0), y.data<float>());
  return y;
}

bool MultipliesBfloat16(const Context& /*context*/) {
  const char* const setting = std::getenv("DOPPIO_BF16");
  return HasBfloat16Products() || (setting != nullptr && std::string_view(setting) == "emulate");
}

DOPPIO_TUNED_KERNEL(kCpu, MatMul);
DOPPIO_TUNED_KERNEL(kCpu, MultipliesBfloat16);

}  // namespace
}  // namespace caffe::kernels::cpu
