#include "graph/ops/vision/lrn.hpp"

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/vision/pooling.hpp"
#include "kernels/arithmetic.hpp"

namespace caffe::graph {
namespace {

// x, dy -> dx.
class LrnGradientOp final : public Operation {
 public:
  explicit LrnGradientOp(const kernels::LrnWindow& window) : window_(window) {}

  const char* name() const override { return "LRNGradient"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override {
    return {kernels::LrnGradient(x.context(), window_, x[0], x[1])};
  }

 private:
  kernels::LrnWindow window_;
};

class LrnOp final : public Operation {
 public:
  explicit LrnOp(const kernels::LrnWindow& window) : window_(window) {}

  const char* name() const override { return "LRN"; }
  std::string attributes() const override {
    return fmt::format("size={} alpha={:g} beta={:g} bias={:g}", window_.size, window_.alpha,
                       window_.beta, window_.k);
  }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(x[0].rank() == 4, "LRN takes images, N x C x H x W, not {}.", x[0].shape());
    return {x[0].type()};
  }
  Tensors Run(const Call& x) const override { return {kernels::Lrn(x.context(), window_, x[0])}; }
  Values Gradient(const Backprop& node) const override {
    return {Apply<LrnGradientOp>({node.x[0], node.dy[0]}, window_)};
  }

 private:
  kernels::LrnWindow window_;
};

// The factors by which LrnWithinChannel multiplies x, and the steps that lead to them.
struct Damping {
  Damping(Value x, const kernels::LrnWindow& window)
      : squares{{x.size(2), x.size(2), window.size, 1, window.size / 2},
                {x.size(3), x.size(3), window.size, 1, window.size / 2}},
        power(kernels::Elementwise::kPower, window.alpha, 1, -window.beta),
        energy(AveragePool(x * x, squares)),
        factors(Map(power, energy)) {}

  kernels::PoolingGeometry squares;
  kernels::Elementwise power;
  Value energy;
  Value factors;
};

// x, its damping factors -> their product. The gradient of x takes in how the factors move with it.
// It computes them again, where the rule of a product would keep two more values of the size of x.
class LrnWithinChannelOp final : public Operation {
 public:
  explicit LrnWithinChannelOp(const kernels::LrnWindow& window) : window_(window) {}

  const char* name() const override { return "LRNWithinChannel"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override { return {kernels::Multiply(x.context(), x[0], x[1])}; }
  Values Gradient(const Backprop& node) const override {
    const Value x = node.x[0];
    const Value dy = node.dy[0];
    const Damping damping(x, window_);
    const Value d_energy = MapGradient(damping.power, damping.energy, dy * x);
    const Value d_squares = AveragePoolGradient(d_energy, damping.squares);
    const Value through_factors = 2 * (x * d_squares);
    return {dy * damping.factors + through_factors};
  }

 private:
  kernels::LrnWindow window_;
};

}  // namespace

Value Lrn(Value x, const kernels::LrnWindow& window) { return Apply<LrnOp>({x}, window); }

Value LrnWithinChannel(Value x, const kernels::LrnWindow& window) {
  return Apply<LrnWithinChannelOp>({x, Damping(x, window).factors}, window);
}

}  // namespace caffe::graph
