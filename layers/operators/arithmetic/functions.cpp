// Mathematical functions of each element.
#include "graph/ops/typed/functions.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"
#include "graph/ops/typed/arithmetic.hpp"
#include "graph/ops/typed/logic.hpp"
#include "layers/operators/arithmetic/operands.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

using kernels::Elementwise;
using kernels::Unary;

template <Unary kFunction>
Values LowerFunction(const Node& node) {
  return {ComputeInFloatingPoint(node, [](Value x) { return graph::Transform(kFunction, x); })};
}

template <Unary kFunction>
Values LowerRounding(const Node& node) {
  return IsInteger(node.input(0).element()) ? Values{node.input(0)}
                                            : LowerFunction<kFunction>(node);
}

// By a step that fuses, if the input is in the net's type.
template <Unary kFunction, Elementwise::Kind kStep>
Values LowerFunctionOrStep(const Node& node) {
  const Value x = NumberInput(node);
  if (x.element() == node.real_type()) {
    return {graph::Map(Elementwise(kStep, 1, 0, 1), x)};
  }
  return LowerFunction<kFunction>(node);
}

Values LowerAbs(const Node& node) { return {AbsoluteValue(node, NumberInput(node))}; }

Values LowerNeg(const Node& node) {
  const Value x = NumberInput(node);
  if (x.element() == node.real_type()) {
    return {-x};
  }
  return {graph::Sub(graph::Full(x, {}, -0.0), x)};
}

Values LowerReciprocal(const Node& node) {
  return {
      ComputeInFloatingPoint(node, [](Value x) { return graph::Div(graph::Full(x, {}, 1), x); })};
}

// A bound that is left out is the end of the type's finite range. The upper bound wins.
Values LowerClip(const Node& node) {
  Values given = {node.input(0)};
  for (const int index : {1, 2}) {
    if (node.has_input(index)) {
      DOPPIO_REQUIRE(node.input(index).count() == 1, "a bound is {}, but must be one number.",
                     node.input(index).shape());
      given.push_back(graph::Reshape(node.input(index), {}));
    }
  }
  given = node.PromoteTypes(given);
  const Value x = given[0];
  const double largest = x.element() == ElementType::kFloat32 ? FLT_MAX : DBL_MAX;
  const Value low = node.has_input(1) ? given[1] : graph::Full(x, {}, -largest);
  const Value high = node.has_input(2) ? given.back() : graph::Full(x, {}, largest);
  if (x.element() == node.real_type()) {
    const auto least = CompileTimeNumber(node, low);
    const auto most = CompileTimeNumber(node, high);
    if (least && most) {
      return {graph::Clip(x, std::min(*least, *most), *most)};
    }
  }
  const Value raised = graph::Where(graph::Less(x, low), low, x);
  return {graph::Where(graph::Greater(raised, high), high, raised)};
}

const Registration kFunctions({
    {"Abs", LowerAbs, 1},
    {"Acos", LowerFunction<Unary::kAcos>, 1},
    {"Acosh", LowerFunction<Unary::kAcosh>, 1},
    {"Asin", LowerFunction<Unary::kAsin>, 1},
    {"Asinh", LowerFunction<Unary::kAsinh>, 1},
    {"Atan", LowerFunction<Unary::kAtan>, 1},
    {"Atanh", LowerFunction<Unary::kAtanh>, 1},
    {"Ceil", LowerRounding<Unary::kCeil>, 1},
    {"Clip", LowerClip, 3},
    {"Cos", LowerFunction<Unary::kCos>, 1},
    {"Cosh", LowerFunction<Unary::kCosh>, 1},
    {"Erf", LowerFunction<Unary::kErf>, 1},
    {"Exp", LowerFunctionOrStep<Unary::kExp, Elementwise::kExp>, 1},
    {"Floor", LowerRounding<Unary::kFloor>, 1},
    {"Log", LowerFunctionOrStep<Unary::kLog, Elementwise::kLog>, 1},
    {"Neg", LowerNeg, 1},
    {"Reciprocal", LowerReciprocal, 1},
    {"Round", LowerRounding<Unary::kRound>, 1},
    {"Sign", LowerFunction<Unary::kSign>, 1},
    {"Sin", LowerFunction<Unary::kSin>, 1},
    {"Sinh", LowerFunction<Unary::kSinh>, 1},
    {"Sqrt", LowerFunction<Unary::kSqrt>, 1},
    {"Tan", LowerFunction<Unary::kTan>, 1},
});

}  // namespace
}  // namespace caffe::operators
