#include "base/threads.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/cpu/block_product.hpp"
#include "kernels/cpu/matrix_product.hpp"
#include "kernels/cpu/row_dots.hpp"

namespace caffe::kernels::cpu {
namespace {

MatrixView ViewOf(const Tensor& matrix) {
  return {matrix.data<float>(),
          {matrix.size(0), matrix.strides()[0]},
          {matrix.size(1), matrix.strides()[1]}};
}

Tensor MatMul(const Context& context, const Tensor& a, const Tensor& b) {
  const Shape shape = ProductShape(a, b);
  if (a.count() == 0 || b.count() == 0) {
    return context.Zeros(shape, a.type());
  }
  if (shape[0] > 1 && shape[0] <= 4 * PanelWidth() && shape[1] > 4 * shape[0] &&
      b.strides()[0] == 1) {
    // A small batch through large weights: on the left of a product, those need no packing.
    const Tensor transposed = context.Empty({shape[1], shape[0]}, a.type());
    MultiplyViews(context, ViewOf(b).Transposed(), ViewOf(a).Transposed(), ViewOf(transposed));
    return context.Plain(transposed.Transposed());
  }
  Tensor y = context.Empty(shape, a.type());
  if (shape[0] == 1 && b.strides()[0] == 1) {
    const Tensor vector = context.Plain(a);
    const int64_t pitch = b.strides()[1];
    ParallelFor(shape[1], b.size(0) / 4, [&](int64_t begin, int64_t end) {
      RowDots(b.data<float>() + begin * pitch, pitch, end - begin, vector.data<float>(), b.size(0),
              y.data<float>() + begin);
    });
  } else {
    MultiplyViews(context, ViewOf(a), ViewOf(b), ViewOf(y));
  }
  return y;
}

DOPPIO_TUNED_KERNEL(kCpu, MatMul);

}  // namespace
}  // namespace caffe::kernels::cpu
