// Products and determinants of matrices.
#include <algorithm>

#include "base/check.hpp"
#include "graph/ops/algebra/determinant.hpp"
#include "graph/ops/algebra/einsum.hpp"
#include "graph/ops/algebra/product.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

// In one integer type, or else in the net's, which gradients have and the tuned products take.
Values AsFactors(const Node& node, const Values& values) {
  if (std::all_of(values.begin(), values.end(), [](Value x) { return IsInteger(x.element()); })) {
    return node.PromoteTypes(values);
  }
  Values factors;
  for (const Value value : values) {
    factors.push_back(graph::Cast(value, node.real_type()));
  }
  return factors;
}

Values LowerMatMul(const Node& node) {
  const Values factors = AsFactors(node, {node.input(0), node.input(1)});
  return {graph::MatrixProduct(factors[0], factors[1])};
}

// alpha y + beta c, where c may be undefined. Integers are scaled in double.
Value ScaledSum(double alpha, Value y, double beta, Value c) {
  if (alpha == 1 && !c.defined()) {
    return y;
  }
  const ElementType type = IsInteger(y.element()) ? ElementType::kFloat64 : y.element();
  const Value addend = c.defined() ? beta * graph::Cast(c, type) : c;
  return graph::Cast(graph::AddIfDefined(alpha * graph::Cast(y, type), addend), y.element());
}

Values LowerGemm(const Node& node) {
  const double alpha = node.Float("alpha", 1);
  const double beta = node.Float("beta", 1);
  const bool transposes_b = node.Flag("transB");
  Values given = {node.input(0), node.input(1)};
  DOPPIO_REQUIRE(given[0].rank() == 2 && given[1].rank() == 2,
                 "its factors are {} and {}, but must be matrices.", given[0].shape(),
                 given[1].shape());
  if (node.has_input(2) && beta != 0) {
    given.push_back(node.input(2));
  }
  given = AsFactors(node, given);
  given.resize(3);
  const Value a = node.Flag("transA") ? graph::Transpose(given[0]) : given[0];
  const Value b = given[1];
  const Value c = given[2];
  const int64_t columns = b.size(transposes_b ? 0 : 1);
  const Shape shape = {a.size(0), columns};
  DOPPIO_REQUIRE(!c.defined() || BroadcastShapes(c.shape(), shape) == shape,
                 "its third input is {}, which does not broadcast to the product, {}.", c.shape(),
                 shape);
  if (IsInteger(a.element())) {
    const Value product = graph::MatrixProduct(a, transposes_b ? graph::Transpose(b) : b);
    return {ScaledSum(alpha, product, beta, c)};
  }
  if (alpha == 1 && c.defined() &&
      (c.shape() == Shape{columns} || c.shape() == Shape{1, columns})) {
    return {graph::Gemm(a, b, beta * graph::Reshape(c, {columns}), transposes_b)};
  }
  return {ScaledSum(alpha, graph::Gemm(a, b, {}, transposes_b), beta, c)};
}

Values LowerEinsum(const Node& node) {
  return {graph::Einsum(node.String("equation"), AsFactors(node, node.inputs()))};
}

Values LowerDet(const Node& node) { return {graph::Det(node.real(0))}; }

const Registration kMatrices({
    {"Det", LowerDet, 1},
    {"Einsum", LowerEinsum, kAnyCount, {"equation"}},
    {"Gemm", LowerGemm, 3, {"alpha", "beta", "transA", "transB"}},
    {"MatMul", LowerMatMul, 2},
});

}  // namespace
}  // namespace caffe::operators
