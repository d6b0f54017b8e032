#include "graph/ops/losses/margins.hpp"

#include <cmath>

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "kernels/elementwise.hpp"

namespace caffe::graph {
namespace {

class GuardedSqrtOp final : public Operation {
 public:
  explicit GuardedSqrtOp(double guard) : guard_(guard) {}

  const char* name() const override { return "GuardedSqrt"; }
  std::string attributes() const override { return fmt::format("guard={:g}", guard_); }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override {
    const kernels::Elementwise root(kernels::Elementwise::kPower, 1, 0, 0.5);
    return {kernels::Map(x.context(), root, x[0])};
  }
  Values Gradient(const Backprop& node) const override {
    return {0.5 * node.dy[0] / (node.y[0] + guard_)};
  }

 private:
  double guard_;
};

}  // namespace

// Alone, Clip has the derivative 1 at 0, and Relu turns minus infinity into NaN.
Value PositivePart(Value x) {
  return Map(kernels::Elementwise(kernels::Elementwise::kRelu), Clip(x, 0, HUGE_VAL));
}

Value GuardedSqrt(Value x, double guard) { return Apply<GuardedSqrtOp>({x}, guard); }

}  // namespace caffe::graph
