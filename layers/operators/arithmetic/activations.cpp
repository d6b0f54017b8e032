// Activations. They compute in the net's type, except for those that ONNX defines on integers too.
#include <cmath>

#include "base/check.hpp"
#include "graph/ops/constant.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/typed/arithmetic.hpp"
#include "graph/ops/typed/logic.hpp"
#include "layers/operators/arithmetic/operands.hpp"
#include "layers/operators/table.hpp"

namespace caffe::operators {
namespace {

using kernels::Elementwise;

Value Activated(Elementwise::Kind kind, Value x, double a = 0, double b = 0) {
  return graph::Map(Elementwise(kind, a, b), x);
}

Value PositivePart(Value x) { return Activated(Elementwise::kRelu, x); }
Value NegativePart(Value x) { return graph::Clip(x, -INFINITY, 0); }

template <Elementwise::Kind kKind>
Values LowerActivation(const Node& node) {
  return {Activated(kKind, node.real(0))};
}

Values LowerRelu(const Node& node) {
  const Value x = NumberInput(node);
  if (x.element() == node.real_type()) {
    return {PositivePart(x)};
  }
  const Value zero = graph::Full(x, {}, 0);
  return {graph::Where(graph::LessOrEqual(x, zero), zero, x)};
}

Values LowerLeakyRelu(const Node& node) {
  return {Activated(Elementwise::kRelu, node.real(0), node.Float("alpha", 0.01F))};
}

Values LowerPRelu(const Node& node) {
  const Values inputs = PairOfInputs(node);
  const Value x = inputs[0];
  const Value slopes = inputs[1];
  DOPPIO_REQUIRE(BroadcastShapes(x.shape(), slopes.shape()) == x.shape(),
                 "slopes of {} do not fit an input of {}.", slopes.shape(), x.shape());
  if (x.element() == node.real_type()) {
    return {PositivePart(x) + slopes * NegativePart(x)};
  }
  const Value positive = graph::Greater(x, graph::Full(x, {}, 0));
  return {graph::Where(positive, x, graph::Mul(x, slopes))};
}

Values LowerElu(const Node& node) {
  return {Activated(Elementwise::kElu, node.real(0), node.Float("alpha", 1))};
}

Values LowerSelu(const Node& node) {
  const Value elu = Activated(Elementwise::kElu, node.real(0), node.Float("alpha", 1.67326324F));
  return {node.Float("gamma", 1.05070102F) * elu};
}

Values LowerCelu(const Node& node) {
  const double alpha = node.Float("alpha", 1);
  DOPPIO_REQUIRE(alpha != 0, "alpha is 0, but the input is divided by it.");
  const Value x = node.real(0);
  const Value decay = Activated(Elementwise::kExp, NegativePart(x), 1 / alpha);
  return {PositivePart(x) + alpha * (decay + -1.0)};
}

Values LowerHardSigmoid(const Node& node) {
  const Value line = node.Float("alpha", 0.2F) * node.real(0) + node.Float("beta", 0.5F);
  return {graph::Clip(line, 0, 1)};
}

Values LowerSoftsign(const Node& node) {
  const Value x = node.real(0);
  return {x / (Activated(Elementwise::kAbs, x) + 1.0)};
}

Values LowerMish(const Node& node) {
  const Value x = node.real(0);
  return {x * Activated(Elementwise::kTanh, Activated(Elementwise::kSoftplus, x))};
}

Values LowerGelu(const Node& node) {
  const bool exact = node.Choice("approximate", {"none", "tanh"}) == "none";
  return {Activated(exact ? Elementwise::kGelu : Elementwise::kGeluTanh, node.real(0))};
}

Values LowerSwish(const Node& node) {
  return {Activated(Elementwise::kSwish, node.real(0), node.Float("alpha", 1))};
}

Values LowerShrink(const Node& node) {
  return {ComputeInFloatingPoint(node, [&](Value x) {
    const double threshold = node.Float("lambd", 0.5F);
    const Value bias = graph::Full(x, {}, node.Float("bias", 0));
    const Value above = graph::Greater(x, graph::Full(x, {}, threshold));
    const Value below = graph::Less(x, graph::Full(x, {}, -threshold));
    const Value rest = graph::Where(above, graph::Sub(x, bias), graph::Full(x, {}, 0));
    return graph::Where(below, graph::Add(x, bias), rest);
  })};
}

Values LowerThresholdedRelu(const Node& node) {
  const Value x = NumberInput(node);
  const Value above = graph::Greater(x, graph::Full(x, {}, node.Float("alpha", 1)));
  return {graph::Where(above, x, graph::Full(x, {}, 0))};
}

const Registration kActivations({
    {"Celu", LowerCelu, 1, {"alpha"}},
    {"Elu", LowerElu, 1, {"alpha"}},
    {"Gelu", LowerGelu, 1, {"approximate"}},
    {"HardSigmoid", LowerHardSigmoid, 1, {"alpha", "beta"}},
    {"HardSwish", LowerActivation<Elementwise::kHardSwish>, 1},
    {"LeakyRelu", LowerLeakyRelu, 1, {"alpha"}},
    {"Mish", LowerMish, 1},
    {"PRelu", LowerPRelu, 2},
    {"Relu", LowerRelu, 1},
    {"Selu", LowerSelu, 1, {"alpha", "gamma"}},
    {"Shrink", LowerShrink, 1, {"bias", "lambd"}},
    {"Sigmoid", LowerActivation<Elementwise::kSigmoid>, 1},
    {"Softplus", LowerActivation<Elementwise::kSoftplus>, 1},
    {"Softsign", LowerSoftsign, 1},
    {"Swish", LowerSwish, 1, {"alpha"}},
    {"Tanh", LowerActivation<Elementwise::kTanh>, 1},
    {"ThresholdedRelu", LowerThresholdedRelu, 1, {"alpha"}},
});

}  // namespace
}  // namespace caffe::operators
