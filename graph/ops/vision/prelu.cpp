#include "graph/ops/vision/prelu.hpp"

#include "base/check.hpp"
#include "kernels/prelu.hpp"

namespace caffe::graph {
namespace {

// x, slopes, dy -> the gradients of x and the slopes.
class PReluGradientOp final : public Operation {
 public:
  const char* name() const override { return "PReluGradient"; }
  Types Infer(const Values& x) const override { return {x[0].type(), x[1].type()}; }
  Tensors Run(const Call& x) const override {
    const kernels::PreluGradients gradients = kernels::PreluGradient(x.context(), x[0], x[1], x[2]);
    return {gradients.x, gradients.slopes};
  }
};

class PReluOp final : public Operation {
 public:
  const char* name() const override { return "PRelu"; }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(x[1].shape() == Shape{x[0].size(1)}, "slopes of {} do not fit an input of {}.",
                   x[1].shape(), x[0].shape());
    return {x[0].type()};
  }
  Tensors Run(const Call& x) const override { return {kernels::Prelu(x.context(), x[0], x[1])}; }
  Values Gradient(const Backprop& node) const override {
    return ApplyAll<PReluGradientOp>({node.x[0], node.x[1], node.dy[0]});
  }
};

}  // namespace

Value PRelu(Value x, Value slopes) { return Apply<PReluOp>({x, slopes}); }

}  // namespace caffe::graph
