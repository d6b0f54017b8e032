#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "base/threads.hpp"
#include "kernels/arithmetic.hpp"
#include "kernels/cpu/convolution/algorithm.hpp"
#include "kernels/cpu/convolution/packed_filters.hpp"
#include "kernels/cpu/finished_result.hpp"
#include "kernels/cpu/instruction_set.hpp"
#include "kernels/cpu/product/batched_matmul.hpp"
#include "kernels/cpu/product/block_product.hpp"
#include "kernels/cpu/product/matrix_product.hpp"
#include "kernels/cpu/product/narrow_words.hpp"
#include "kernels/cpu/product/row_dots.hpp"
#include "kernels/gemm.hpp"

namespace caffe::kernels::cpu {
namespace {

MatrixView ViewOf(const Tensor& matrix) {
  return {matrix.data<float>(),
          {matrix.size(0), matrix.strides()[0]},
          {matrix.size(1), matrix.strides()[1]}};
}

// A small batch through large weights: on the left of a product, those need no packing.
bool SwapsFactors(const Shape& y, bool b_transposed) {
  return y[0] > 1 && y[0] <= 4 * PanelWidth() && y[1] > 4 * y[0] && b_transposed;
}

bool TakesRowDots(const Shape& y, bool b_transposed) { return y[0] == 1 && b_transposed; }

bool PairsFactors(const Context& context, const Shape& y, int64_t depth) {
  return context.bfloat16 && WorthPairing(y[0], y[1], depth);
}

Tensor Product(const Context& context, const Tensor& a, const Tensor& b, Words words, Order order) {
  const Shape shape = {a.size(0), b.size(1)};
  const bool swaps = SwapsFactors(shape, b.strides()[0] == 1);
  const Tensor y = context.Empty(swaps ? Shape{shape[1], shape[0]} : shape, a.type());
  MultiplyViews(context, swaps ? ViewOf(b).Transposed() : ViewOf(a),
                {swaps ? ViewOf(a).Transposed() : ViewOf(b), words}, {y.data<float>()},
                ViewOf(y).rows, order);
  return swaps ? context.Plain(y.Transposed()) : y;
}

// x: (1, K), filters: (N, K) -> (1, N), with the same bits however the filters lie.
Tensor VectorProduct(const Context& context, const Tensor& x, const GroupFilters& filters) {
  const Tensor& w = filters.weights;
  const int64_t length = w.size(1);
  const Tensor vector = context.Plain(x);
  Tensor y = context.Empty({1, w.size(0)}, x.type());
  if (filters.packed || (w.strides()[0] == 1 && w.strides()[1] != 1)) {
    const InterleavedRows rows =
        filters.packed
            ? InterleavedRows{w.data<float>(), PanelWidth(), PanelWidth(), PanelWidth() * length}
            : InterleavedRows{w.data<float>(), w.strides()[1]};
    InterleavedRowDots(rows, w.size(0), vector.data<float>(), length, y.data<float>());
  } else {
    const Tensor rows = w.strides()[1] == 1 ? w : context.Plain(w);
    RowDots(rows.data<float>(), rows.strides()[0], w.size(0), vector.data<float>(), length,
            y.data<float>());
  }
  return y;
}

Tensor MatMul(const Context& context, const Tensor& a, const Tensor& b) {
  if (a.type() != ElementType::kFloat32) {
    return kernels::MatMul.Reference(context, a, b);
  }
  const Shape shape = ProductShape(a, b);
  if (a.count() == 0 || b.count() == 0) {
    return context.Zeros(shape, a.type());
  }
  if (PairsFactors(context, shape, b.size(0))) {
    KernelLog::NoteAlgorithm("bf16");
    return Product(context, PackWords(context, a, 1, kToBfloat16),
                   PackWords(context, b, 0, kToBfloat16), Words::kBfloat16Pairs, Order::kAny);
  }
  return TakesRowDots(shape, b.strides()[0] == 1)
             ? VectorProduct(context, a, {b.Transposed()})
             : Product(context, a, b, Words::kFloats, Order::kAny);
}

size_t MatMulScratchBytes(const Context& context, const Shape& a, const Shape& b,
                          bool b_transposed) {
  if (a.count() == 0 || b.count() == 0) {
    return 0;
  }
  if (a.rank() != 2 || b.rank() != 2) {
    return BatchedScratchBytes(a, b);
  }
  const Shape y = {a[0], b[1]};
  const auto of_product = [&](int64_t depth) {
    return SwapsFactors(y, b_transposed)
               ? std::max(ProductScratchBytes(y[1], y[0], depth), y.count() * sizeof(float))
               : ProductScratchBytes(y[0], y[1], depth);
  };
  if (PairsFactors(context, y, b[0])) {
    const Shape pairs = PackedShape(b, 0, ElementType::kBFloat16);
    return (a[0] * pairs[0] + pairs.count()) * sizeof(float) + of_product(pairs[0]);
  }
  return TakesRowDots(y, b_transposed) ? 0 : of_product(b[0]);
}

// Whether weights that are not prepared are best read where they lie, with no packing.
bool LeavesWeightsInPlace(const Shape& y, bool plain) {
  return y[0] == 1 || SwapsFactors(y, plain);
}

Tensor Gemm(const Context& context, const Tensor& x, const Filters& filters,
            const Epilogue& epilogue) {
  if (x.type() == ElementType::kFloat64 || x.count() == 0 || filters.shape().count() == 0) {
    return kernels::Gemm.Reference(context, x, filters, epilogue);
  }
  const Shape y = {x.size(0), filters.shape()[0]};
  const Algorithm algorithm = Choose(context, {}, Pass::kForward, x.shape(), y, filters.steady);
  const bool is_int8 = filters.prepared != nullptr && filters.prepared->input().narrows();
  const bool in_floats = !is_int8 && algorithm == Algorithm::kDirect;
  KernelLog::NoteAlgorithm(is_int8 ? "int8" : in_floats ? "float32" : "bf16");
  const auto* const packed = dynamic_cast<const PackedFilters*>(filters.prepared.get());
  Tensor sums;
  if (in_floats && y[0] == 1 && packed != nullptr) {
    sums = VectorProduct(context, x, packed->floats().Of(0));
  } else if (in_floats && filters.prepared == nullptr &&
             LeavesWeightsInPlace(y, filters.weights.strides()[1] == 1)) {
    sums = y[0] == 1
               ? VectorProduct(context, x, {filters.weights})
               : Product(context, x, filters.weights.Transposed(), Words::kFloats, Order::kFixed);
  } else {
    return kernels::Convolve(context, {}, x, filters, epilogue);
  }
  const FinishedResult result(context, y, filters, epilogue);
  ParallelFor(y[0], y[1], [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t offset = row * result.tensor().strides()[0];
      FinishRow(result.finish(), sums.data<float>() + row * y[1], y[1], offset);
    }
  });
  return result.tensor();
}

std::shared_ptr<const PreparedWeights> PrepareGemm(const Context& context, int64_t rows,
                                                   const Tensor& weights) {
  // While they are packed, weights are held twice.
  constexpr size_t kMostBytes = size_t{64} << 20;
  const Shape y = {rows, weights.size(0)};
  const bool plain = weights.strides()[1] == 1;
  if (!context.bfloat16 &&
      (TakesRowDots(y, plain) || (SwapsFactors(y, plain) && weights.bytes() > kMostBytes))) {
    return nullptr;
  }
  return kernels::PrepareFilters(context, {}, weights);
}

size_t GemmScratchBytes(const Context& context, const ConvolutionCall& call, bool plain) {
  if (call.element == ElementType::kFloat64 || !LeavesWeightsInPlace(call.y, plain)) {
    return kernels::ConvolutionScratchBytes(context, call);
  }
  return std::max(
      MatMulScratchBytes(context, call.x, {call.x[1], call.y[1]}, /*b_transposed=*/true),
      call.y.count() * sizeof(float));
}

bool MultipliesBfloat16(const Context& /*context*/) {
  const char* const setting = std::getenv("DOPPIO_BF16");
  return HasBfloat16Products() || (setting != nullptr && std::string_view(setting) == "emulate");
}

DOPPIO_TUNED_KERNEL(kCpu, MatMul);
DOPPIO_TUNED_KERNEL(kCpu, MatMulScratchBytes);
DOPPIO_TUNED_KERNEL(kCpu, Gemm);
DOPPIO_TUNED_KERNEL(kCpu, PrepareGemm);
DOPPIO_TUNED_KERNEL(kCpu, GemmScratchBytes);
DOPPIO_TUNED_KERNEL(kCpu, MultipliesBfloat16);

}  // namespace
}  // namespace caffe::kernels::cpu
