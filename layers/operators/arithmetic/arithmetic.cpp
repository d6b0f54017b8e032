// Operators that combine numbers at each position.
#include "graph/ops/typed/arithmetic.hpp"

#include <cmath>

#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/typed/conversion.hpp"
#include "layers/operators/arithmetic/operands.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

using kernels::Binary;

// The number in `operand`, if a step on x can hold it in the operand's place.
std::optional<double> NumberForStep(const Node& node, Value x, Value operand) {
  return operand.rank() <= x.rank() ? CompileTimeNumber(node, operand) : std::nullopt;
}

// Only the reciprocal of a power of two is exact.
bool HasExactReciprocal(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5 && std::abs(exponent) < 100;
}

// A product or a quotient with a known number is a step that holds the number.
Value ScaledOrCombined(const Node& node, Binary f, Value a, Value b) {
  if (a.element() == node.real_type() && f == Binary::kMul) {
    if (const auto factor = NumberForStep(node, a, b)) {
      return *factor * a;
    }
    if (const auto factor = NumberForStep(node, b, a)) {
      return *factor * b;
    }
  } else if (a.element() == node.real_type() && f == Binary::kDiv) {
    if (const auto divisor = NumberForStep(node, a, b); divisor && HasExactReciprocal(*divisor)) {
      return (1 / *divisor) * a;
    }
  }
  return graph::Combine(f, a, b);
}

template <Binary kFunction>
Values LowerBinary(const Node& node) {
  const Values x = PairOfInputs(node);
  return {ScaledOrCombined(node, kFunction, x[0], x[1])};
}

template <Binary kFunction>
Values LowerVariadic(const Node& node) {
  const Values x = node.PromoteTypes(node.inputs());
  Value y = x[0];
  for (size_t i = 1; i < x.size(); ++i) {
    y = ScaledOrCombined(node, kFunction, y, x[i]);
  }
  return {y};
}

Values LowerMean(const Node& node) {
  const Value sum = LowerVariadic<Binary::kAdd>(node)[0];
  return {ScaledOrCombined(node, Binary::kDiv, sum, graph::Full(sum, {}, node.input_count()))};
}

Values LowerMod(const Node& node) {
  return node.Flag("fmod") ? LowerBinary<Binary::kFmod>(node) : LowerBinary<Binary::kMod>(node);
}

// Undefined where steps would not do. The Pow step goes through a logarithm, and so may just miss a
// result that is a whole number, which a size or a later Floor would show.
Value PowerBySteps(const Node& node, Value x, double exponent) {
  if (exponent == 1 || exponent == 2) {
    return exponent == 1 ? x : graph::Pow(x, 2);
  }
  if (exponent == 3 || exponent == 4) {
    return exponent == 3 ? graph::Pow(x, 2) * x : graph::Pow(graph::Pow(x, 2), 2);
  }
  if (exponent == -1) {
    return graph::Full(x, {}, 1) / x;
  }
  const bool seldom_whole = std::isfinite(exponent) && 4 * exponent != std::floor(4 * exponent);
  return seldom_whole && !node.IsKnownFromShapes(x) ? graph::Pow(x, exponent) : Value();
}

// The result has the type of the base, whatever the exponent's.
Values LowerPow(const Node& node) {
  const Value base = NumberInput(node);
  if (IsInteger(base.element())) {
    const ElementType common =
        IsInteger(node.input(1).element()) ? ElementType::kInt64 : ElementType::kFloat64;
    const Value power = graph::Combine(Binary::kPow, graph::Convert(base, common),
                                       graph::Convert(node.input(1), common));
    return {graph::Convert(power, base.element())};
  }
  const Value exponent = graph::Convert(node.input(1), base.element());
  Value y;
  if (base.element() == node.real_type()) {
    const auto number = NumberForStep(node, base, exponent);
    y = number ? PowerBySteps(node, base, *number) : Value();
  }
  return {y.defined() ? y : graph::Combine(Binary::kPow, base, exponent)};
}

const Registration kArithmetic({
    {"Add", LowerBinary<Binary::kAdd>, 2},
    {"Div", LowerBinary<Binary::kDiv>, 2},
    {"Max", LowerVariadic<Binary::kMax>, kAnyCount},
    {"Mean", LowerMean, kAnyCount},
    {"Min", LowerVariadic<Binary::kMin>, kAnyCount},
    {"Mod", LowerMod, 2, {"fmod"}},
    {"Mul", LowerBinary<Binary::kMul>, 2},
    {"Pow", LowerPow, 2},
    {"Sub", LowerBinary<Binary::kSub>, 2},
    {"Sum", LowerVariadic<Binary::kAdd>, kAnyCount},
});

}  // namespace
}  // namespace caffe::operators
