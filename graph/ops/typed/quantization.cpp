#include "graph/ops/typed/quantization.hpp"

#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/typed/arithmetic.hpp"
#include "graph/ops/typed/conversion.hpp"
#include "graph/ops/typed/functions.hpp"
#include "graph/ops/typed/logic.hpp"
#include "kernels/batched_matmul.hpp"
#include "kernels/typed/quantizing.hpp"

namespace caffe::graph {
namespace {

void RequireZeroPointFits(Value x, Value zero_point) {
  DOPPIO_REQUIRE(BroadcastShapes(x.shape(), zero_point.shape()) == x.shape(),
                 "zero points of {} do not fit an input of {}.", zero_point.shape(), x.shape());
}

class QuantizeOp final : public Operation {
 public:
  const char* name() const override { return "Quantize"; }
  Types Infer(const Values& x) const override {
    const ElementType element = x[1].element();
    DOPPIO_REQUIRE(IsInteger(element) && element != ElementType::kBool && SizeOf(element) <= 4,
                   "it quantizes to integers of 8, 16 or 32 bits, not to {}.", NameOf(element));
    RequireZeroPointFits(x[0], x[1]);
    return {{x[0].shape(), element}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::QuantizeSteps(x.context(), x[0], x[1])};
  }
  Values Gradient(const Backprop& node) const override {
    const Value dy = node.dy[0];
    const ElementType real = node.x[0].element();
    const Value level = Add(Transform(kernels::Unary::kRound, node.x[0]), Convert(node.x[1], real));
    return {Where(Equal(level, Convert(node.y[0], real)), dy, Full(dy, {}, 0))};
  }
};

// a, a_zero, b, b_zero -> the product.
class MatMulIntegerOp final : public Operation {
 public:
  const char* name() const override { return "MatMulInteger"; }
  Types Infer(const Values& x) const override {
    for (const int factor : {0, 2}) {
      const ElementType element = x[factor].element();
      DOPPIO_REQUIRE(element == ElementType::kInt8 || element == ElementType::kUint8,
                     "it multiplies int8 or uint8, not {}.", NameOf(element));
      DOPPIO_REQUIRE(x[factor + 1].element() == element, "a factor of {} has a zero point of {}.",
                     NameOf(element), NameOf(x[factor + 1].element()));
      RequireZeroPointFits(x[factor], x[factor + 1]);
    }
    return {{kernels::BatchedProductShape(x[0].shape(), x[2].shape()), ElementType::kInt32}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::IntegerProduct(x.context(), x[0], x[1], x[2], x[3])};
  }
  Values Gradient(const Backprop& node) const override { return {}; }
};

}  // namespace

Value Quantize(Value steps, Value zero_point) { return Apply<QuantizeOp>({steps, zero_point}); }

Value MatMulInteger(Value a, Value a_zero, Value b, Value b_zero) {
  return Apply<MatMulIntegerOp>({a, a_zero, b, b_zero});
}

}  // namespace caffe::graph
