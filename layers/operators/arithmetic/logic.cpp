// Operators that compare, choose, or work on truth values or bits.
#include "graph/ops/typed/logic.hpp"

#include <cmath>

#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/typed/arithmetic.hpp"
#include "graph/ops/typed/conversion.hpp"
#include "layers/operators/arithmetic/operands.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

template <Value (*kCompare)(Value, Value)>
Values LowerComparison(const Node& node) {
  const Values x = PairOfInputs(node);
  return {kCompare(x[0], x[1])};
}

template <Value (*kConnect)(Value, Value)>
Values LowerConnective(const Node& node) {
  return {kConnect(node.input(0), node.input(1))};
}

Values LowerNot(const Node& node) { return {graph::Not(node.input(0))}; }

Values LowerIsNaN(const Node& node) { return {graph::NotEqual(node.input(0), node.input(0))}; }

Values LowerIsInf(const Node& node) {
  const Value x = IsInteger(node.input(0).element()) ? node.real(0) : node.input(0);
  // Nothing equals NaN.
  const auto detect = [&](const char* attribute, double infinity) {
    return graph::Equal(x, graph::Full(x, {}, node.Flag(attribute, true) ? infinity : NAN));
  };
  const Value positive = detect("detect_positive", INFINITY);
  return {graph::Or(positive, detect("detect_negative", -INFINITY))};
}

Values LowerWhere(const Node& node) {
  Values branches = {node.input(1), node.input(2)};
  if (branches[0].element() != branches[1].element()) {
    branches = node.PromoteTypes(branches);
  }
  return {graph::Where(node.input(0), branches[0], branches[1])};
}

// An operand that comes as real numbers gets the type of the other, or else int64.
Value OnBits(kernels::Binary f, Value a, Value b) {
  ElementType type = ElementType::kInt64;
  for (const Value x : {b, a}) {
    type = IsInteger(x.element()) ? x.element() : type;
  }
  const Value first = graph::Convert(a, type);
  return graph::Combine(f, first, graph::Convert(b, type));
}

template <kernels::Binary kFunction>
Values LowerBitwise(const Node& node) {
  return {OnBits(kFunction, node.input(0), node.input(1))};
}

Values LowerBitwiseNot(const Node& node) {
  const Value ones = node.Scalar(-1, ElementType::kInt64);
  return {OnBits(kernels::Binary::kBitwiseXor, node.input(0), ones)};
}

Values LowerBitShift(const Node& node) {
  DOPPIO_REQUIRE(node.has("direction"), "it lacks the attribute direction.");
  return node.Choice("direction", {"LEFT", "RIGHT"}) == "LEFT"
             ? LowerBitwise<kernels::Binary::kShiftLeft>(node)
             : LowerBitwise<kernels::Binary::kShiftRight>(node);
}

const Registration kLogic({
    {"And", LowerConnective<graph::And>, 2},
    {"BitShift", LowerBitShift, 2, {"direction"}},
    {"BitwiseAnd", LowerBitwise<kernels::Binary::kBitwiseAnd>, 2},
    {"BitwiseNot", LowerBitwiseNot, 1},
    {"BitwiseOr", LowerBitwise<kernels::Binary::kBitwiseOr>, 2},
    {"BitwiseXor", LowerBitwise<kernels::Binary::kBitwiseXor>, 2},
    {"Equal", LowerComparison<graph::Equal>, 2},
    {"Greater", LowerComparison<graph::Greater>, 2},
    {"GreaterOrEqual", LowerComparison<graph::GreaterOrEqual>, 2},
    {"IsInf", LowerIsInf, 1, {"detect_negative", "detect_positive"}},
    {"IsNaN", LowerIsNaN, 1},
    {"Less", LowerComparison<graph::Less>, 2},
    {"LessOrEqual", LowerComparison<graph::LessOrEqual>, 2},
    {"Not", LowerNot, 1},
    {"Or", LowerConnective<graph::Or>, 2},
    {"Where", LowerWhere, 3},
    {"Xor", LowerConnective<graph::Xor>, 2},
});

}  // namespace
}  // namespace caffe::operators
