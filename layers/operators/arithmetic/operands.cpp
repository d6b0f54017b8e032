#include "layers/operators/arithmetic/operands.hpp"

#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/typed/arithmetic.hpp"
#include "graph/ops/typed/conversion.hpp"
#include "graph/ops/typed/functions.hpp"
#include "graph/ops/typed/logic.hpp"

namespace caffe::operators {

Value NumberInput(const Node& node) { return node.PromoteTypes({node.input(0)})[0]; }

Values PairOfInputs(const Node& node) { return node.PromoteTypes({node.input(0), node.input(1)}); }

std::optional<double> CompileTimeNumber(const Node& node, Value value) {
  if (value.count() != 1 || IsInteger(value.element()) || !node.IsKnownFromShapes(value)) {
    return std::nullopt;
  }
  return node.Read(value).Item();
}

Value ComputeInFloatingPoint(const Node& node, FunctionRef<Value(Value)> f) {
  const Value x = NumberInput(node);
  if (!IsInteger(x.element())) {
    return f(x);
  }
  return graph::Convert(f(graph::Convert(x, ElementType::kFloat64)), x.element());
}

Value AbsoluteValue(const Node& node, Value x) {
  if (x.element() == node.real_type()) {
    return graph::Map(kernels::Elementwise(kernels::Elementwise::kAbs), x);
  }
  const Value zero = graph::Full(x, {}, 0);
  return IsInteger(x.element()) ? graph::Where(graph::Less(x, zero), graph::Sub(zero, x), x)
                                : graph::Transform(kernels::Unary::kAbs, x);
}

}  // namespace caffe::operators
