// Elementwise arithmetic. Operands broadcast as in NumPy. Any chain of these is fused into one pass
// over memory.
#pragma once

#include "graph/graph.hpp"
#include "kernels/chain.hpp"

namespace caffe::graph {

Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator*(double factor, Value x);
Value operator+(Value x, double term);
Value operator-(Value x);

// f(x).
Value Map(const kernels::Elementwise& f, Value x);
Value Pow(Value x, double exponent);
Value Clip(Value x, double low, double high);
// Quantises x to uint8 and dequantises it again, with a straight-through gradient.
Value FakeQuantize(Value x, double scale, int zero_point);
// dy f'(x). `at` is f(x) if f.DerivativeUsesOutput(), else x.
Value MapGradient(const kernels::Elementwise& f, Value at, Value dy);

// a + b, where an undefined value is zero.
Value AddIfDefined(Value a, Value b);

// The product of two or more values. The gradient of each factor multiplies the others, and uses no
// division.
Value Product(const Values& factors);

// The elementwise maximum of two or more values of one shape. Only the largest gets the gradient. A
// tie goes to the earliest, except that the second wins over the first, as in Caffe.
Value Max(const Values& candidates);

// The operation that implements all the functions above, except Product and Max.
class ElementwiseOp final : public Operation {
 public:
  explicit ElementwiseOp(const kernels::ChainStep& step) : step_(step) {}

  const kernels::ChainStep& step() const { return step_; }

  const char* name() const override;
  std::string attributes() const override;
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  Values Gradient(const Backprop& node) const override;
  bool AcceptsBfloat16(int input) const override { return true; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kLikeInputs; }
  int bfloat16_matrix_outputs() const override { return 1; }

 private:
  kernels::ChainStep step_;
};

// The step of `node`, if it is an elementwise one of that kind; else null.
const kernels::ChainStep* StepIf(const Node& node, kernels::ChainStep::Kind kind);

// Such as "Relu".
const char* NameOf(const kernels::Elementwise& f);

}  // namespace caffe::graph
