#include "graph/ops/elementwise.hpp"

#include "base/check.hpp"
#include "graph/ops/reduction.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe::graph {
namespace {

using kernels::ChainStep;
using kernels::Elementwise;

// x where its candidate was chosen, and 0 elsewhere.
class WhereChosenOp final : public Operation {
 public:
  explicit WhereChosenOp(int index) : index_(index) {}

  const char* name() const override { return "WhereChosen"; }
  std::string attributes() const override { return fmt::format("index={}", index_); }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override {
    return {kernels::WhereChosen(x.context(), x[0], x[1], index_)};
  }

 private:
  int index_;
};

class ProductOp final : public Operation {
 public:
  const char* name() const override { return "Product"; }
  Types Infer(const Values& x) const override {
    Shape shape;
    for (const Value factor : x) {
      shape = BroadcastShapes(shape, factor.shape());
    }
    return {{shape, x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    Tensor y = x[0];
    for (int i = 1; i < x.size(); ++i) {
      y = kernels::Multiply(x.context(), y, x[i]);
    }
    return {y};
  }
  Values Gradient(const Backprop& node) const override {
    Values gradients;
    for (size_t i = 0; i < node.x.size(); ++i) {
      Value gradient = node.dy[0];
      for (size_t other = 0; other < node.x.size(); ++other) {
        gradient = other == i ? gradient : gradient * node.x[other];
      }
      gradients.push_back(SumTo(gradient, node.x[i].shape()));
    }
    return gradients;
  }
};

// The second output says which candidate won.
class MaxOp final : public Operation {
 public:
  const char* name() const override { return "Max"; }
  Types Infer(const Values& x) const override {
    return {x[0].type(), {x[0].shape(), ElementType::kInt32}};
  }
  Tensors Run(const Call& x) const override {
    const kernels::Maximum largest = kernels::Largest(x.context(), x.tensors());
    return {largest.value, largest.choice};
  }
  Values Gradient(const Backprop& node) const override {
    Values gradients;
    for (size_t i = 0; i < node.x.size(); ++i) {
      gradients.push_back(Apply<WhereChosenOp>({node.dy[0], node.y[1]}, i));
    }
    return gradients;
  }
};

}  // namespace

Value operator+(Value a, Value b) {
  return Apply<ElementwiseOp>({a, b}, ChainStep{ChainStep::kAdd});
}

Value operator-(Value a, Value b) {
  return Apply<ElementwiseOp>({a, b}, ChainStep{ChainStep::kSubtract});
}

Value operator*(Value a, Value b) {
  return Apply<ElementwiseOp>({a, b}, ChainStep{ChainStep::kMultiply});
}

Value operator/(Value a, Value b) {
  return Apply<ElementwiseOp>({a, b}, ChainStep{ChainStep::kDivide});
}

Value operator*(double factor, Value x) {
  return factor == 1 ? x : Apply<ElementwiseOp>({x}, ChainStep{ChainStep::kScale, {}, factor});
}

Value operator+(Value x, double term) {
  return Map(Elementwise(Elementwise::kPower, 1, term, 1), x);
}

Value operator-(Value x) { return -1 * x; }

Value Map(const Elementwise& f, Value x) {
  return Apply<ElementwiseOp>({x}, ChainStep{ChainStep::kMap, f});
}

Value Pow(Value x, double exponent) {
  return Map(Elementwise(Elementwise::kPower, 1, 0, exponent), x);
}

Value Clip(Value x, double low, double high) {
  return Map(Elementwise(Elementwise::kClip, low, high), x);
}

Value FakeQuantize(Value x, double scale, int zero_point) {
  return Map(Elementwise(Elementwise::kFakeQuantize, scale, zero_point), x);
}

Value MapGradient(const Elementwise& f, Value at, Value dy) {
  return Apply<ElementwiseOp>({at, dy}, ChainStep{ChainStep::kMapGradient, f});
}

Value AddIfDefined(Value a, Value b) {
  if (a.defined() && b.defined()) {
    return a + b;
  }
  return a.defined() ? a : b;
}

Value Product(const Values& factors) {
  return factors.size() == 2 ? factors[0] * factors[1] : Apply<ProductOp>(factors);
}

Value Max(const Values& candidates) { return Apply<MaxOp>(candidates); }

const char* ElementwiseOp::name() const {
  constexpr const char* kNames[] = {"Add", "Sub", "Mul", "Div", "Scale", nullptr, "Derivative"};
  return step_.kind == ChainStep::kMap ? NameOf(step_.f) : kNames[step_.kind];
}

std::string ElementwiseOp::attributes() const {
  const Elementwise& f = step_.f;
  if (step_.kind == ChainStep::kScale) {
    return fmt::format("factor={:g}", step_.factor);
  }
  if (step_.kind == ChainStep::kMapGradient) {
    return fmt::format("of={}", NameOf(f));
  }
  return f.a == 0 && f.b == 0 && f.c == 0 ? "" : fmt::format("a={:g} b={:g} c={:g}", f.a, f.b, f.c);
}

Types ElementwiseOp::Infer(const Values& x) const {
  DOPPIO_REQUIRE(x.front().element() == x.back().element(), "{} cannot combine {} with {}.", name(),
                 NameOf(x.front().element()), NameOf(x.back().element()));
  return {{BroadcastShapes(x.front().shape(), x.back().shape()), x.front().element()}};
}

Tensors ElementwiseOp::Run(const Call& x) const {
  const int last = x.size() - 1;
  if (x[0].type() == ElementType::kBFloat16 || x[last].type() == ElementType::kBFloat16) {
    return kernels::RunChain(x.context(), {{{step_, 0, last}}, {last + 1}}, x.tensors());
  }
  return {kernels::RunStep(x.context(), step_, x[0], x[last])};
}

Values ElementwiseOp::Gradient(const Backprop& node) const {
  const Value a = node.x.front();
  const Value b = node.x.back();
  const Value dy = node.dy[0];
  switch (step_.kind) {
    case ChainStep::kAdd:
      return {SumTo(dy, a.shape()), SumTo(dy, b.shape())};
    case ChainStep::kSubtract:
      return {SumTo(dy, a.shape()), -SumTo(dy, b.shape())};
    case ChainStep::kMultiply:
      return {SumTo(dy * b, a.shape()), SumTo(dy * a, b.shape())};
    case ChainStep::kDivide: {
      const Value ratio = dy / b;
      return {SumTo(ratio, a.shape()), -SumTo(ratio * node.y[0], b.shape())};
    }
    case ChainStep::kScale:
      return {step_.factor * dy};
    case ChainStep::kMap:
      return {MapGradient(step_.f, step_.f.DerivativeUsesOutput() ? node.y[0] : a, dy)};
    default:
      return Operation::Gradient(node);
  }
}

const ChainStep* StepIf(const Node& node, ChainStep::Kind kind) {
  const auto* const op = node.As<ElementwiseOp>();
  return op != nullptr && op->step().kind == kind ? &op->step() : nullptr;
}

const char* NameOf(const Elementwise& f) {
  // In the order of Elementwise::Kind.
  constexpr const char* kNames[] = {
      "Identity", "Abs",  "Clip",  "Elu",  "Exp",  "Log",      "Pow",       "Relu", "Sigmoid",
      "Softplus", "Step", "Swish", "Tanh", "Gelu", "GeluTanh", "HardSwish", "Mish", "FakeQuantize"};
  return kNames[f.kind];
}

}  // namespace caffe::graph
