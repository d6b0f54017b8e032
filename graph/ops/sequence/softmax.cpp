#include "graph/ops/sequence/softmax.hpp"

#include "base/check.hpp"
#include "kernels/softmax.hpp"

namespace caffe::graph {
namespace {

class SoftmaxOp final : public Operation {
 public:
  explicit SoftmaxOp(int axis) : axis_(axis) {}

  const char* name() const override { return "Softmax"; }
  std::string attributes() const override { return fmt::format("axis={}", axis_); }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override { return {kernels::Softmax(x.context(), x[0], axis_)}; }
  Values Gradient(const Backprop& node) const override {
    return {SoftmaxGradient(node.y[0], node.dy[0], axis_)};
  }

 private:
  int axis_;
};

class SoftmaxGradientOp final : public Operation {
 public:
  explicit SoftmaxGradientOp(int axis) : axis_(axis) {}

  const char* name() const override { return "SoftmaxGradient"; }
  std::string attributes() const override { return fmt::format("axis={}", axis_); }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override {
    return {kernels::SoftmaxGradient(x.context(), x[0], x[1], axis_)};
  }

 private:
  int axis_;
};

}  // namespace

Value Softmax(Value x, int axis) { return Apply<SoftmaxOp>({x}, x.shape().Axis(axis)); }

Value SoftmaxGradient(Value y, Value dy, int axis) {
  return Apply<SoftmaxGradientOp>({y, dy}, y.shape().Axis(axis));
}

}  // namespace caffe::graph
