#include "graph/ops/vision/pooling.hpp"

#include "base/check.hpp"
#include "graph/ops/random.hpp"

namespace caffe::graph {
namespace {

// An operation over the windows of images.
class WindowedOp : public Operation {
 public:
  explicit WindowedOp(const kernels::PoolingGeometry& geometry) : geometry_(geometry) {}

  std::string attributes() const override {
    const auto& [rows, columns] = geometry_;
    const bool even = rows.end_pad == rows.pad && columns.end_pad == columns.pad;
    return fmt::format("kernel_shape={},{} strides={},{} pads={},{}{}", rows.kernel, columns.kernel,
                       rows.stride, columns.stride, rows.pad, columns.pad,
                       even ? "" : fmt::format(",{},{}", rows.end_pad, columns.end_pad));
  }

  const kernels::PoolingGeometry& geometry() const { return geometry_; }

 protected:
  Type PooledType(Value x) const {
    DOPPIO_REQUIRE(x.rank() == 4 && x.shape() == geometry_.InputShape(x.shape()),
                   "{} takes images of {} x {}, not {}.", name(), geometry_.rows.input,
                   geometry_.columns.input, x.shape());
    return {geometry_.OutputShape(x.shape()), x.element()};
  }

  Type UnpooledType(Value y) const {
    DOPPIO_REQUIRE(y.rank() == 4 && y.shape() == geometry_.OutputShape(y.shape()),
                   "{} takes images of {} x {}, not {}.", name(), geometry_.rows.output,
                   geometry_.columns.output, y.shape());
    return {geometry_.InputShape(y.shape()), y.element()};
  }

 private:
  kernels::PoolingGeometry geometry_;
};

// dy, choice -> dx.
class UnpoolOp final : public WindowedOp {
 public:
  using WindowedOp::WindowedOp;

  const char* name() const override { return "Unpool"; }
  Types Infer(const Values& x) const override { return {UnpooledType(x[0])}; }
  Tensors Run(const Call& x) const override {
    return {kernels::Unpool(x.context(), geometry(), x[0], x[1])};
  }
  bool AcceptsBfloat16(int input) const override { return input == 0; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kLikeInputs; }
};

// Pooling that takes one element of each window. The second output says which.
class ChoosingPoolOp : public WindowedOp {
 public:
  using WindowedOp::WindowedOp;

  Types Infer(const Values& x) const override {
    const Type pooled = PooledType(x[0]);
    return {pooled, {pooled.shape, ElementType::kInt32}};
  }
  Values Gradient(const Backprop& node) const override {
    if (!node.dy[0].defined()) {
      return {};
    }
    return {Apply<UnpoolOp>({node.dy[0], node.y[1]}, geometry())};
  }
};

class MaxPoolOp final : public ChoosingPoolOp {
 public:
  using ChoosingPoolOp::ChoosingPoolOp;

  const char* name() const override { return "MaxPool"; }
  Tensors Run(const Call& x) const override {
    const kernels::Maximum pooled = kernels::MaxPool(x.context(), geometry(), x[0], x.wants(1));
    return {pooled.value, pooled.choice};
  }
  bool only_selects() const override { return true; }
};

class StochasticPoolOp final : public ChoosingPoolOp {
 public:
  using ChoosingPoolOp::ChoosingPoolOp;

  const char* name() const override { return "StochasticPool"; }
  Tensors Run(const Call& x) const override {
    const kernels::Maximum pooled =
        kernels::StochasticPool(x.context(), geometry(), x[0], StreamOf(x[1]));
    return {pooled.value, pooled.choice};
  }
};

class ExpectedPoolOp final : public WindowedOp {
 public:
  using WindowedOp::WindowedOp;

  const char* name() const override { return "ExpectedPool"; }
  Types Infer(const Values& x) const override { return {PooledType(x[0])}; }
  Tensors Run(const Call& x) const override {
    return {kernels::ExpectedPool(x.context(), geometry(), x[0])};
  }
};

class AveragePoolOp final : public WindowedOp {
 public:
  using WindowedOp::WindowedOp;

  const char* name() const override { return "AveragePool"; }
  Types Infer(const Values& x) const override { return {PooledType(x[0])}; }
  Tensors Run(const Call& x) const override {
    return {kernels::AveragePool(x.context(), geometry(), x[0])};
  }
  bool AcceptsBfloat16(int input) const override { return true; }
  Values Gradient(const Backprop& node) const override {
    return {AveragePoolGradient(node.dy[0], geometry())};
  }
};

class AveragePoolGradientOp final : public WindowedOp {
 public:
  using WindowedOp::WindowedOp;

  const char* name() const override { return "AveragePoolGradient"; }
  Types Infer(const Values& x) const override { return {UnpooledType(x[0])}; }
  Tensors Run(const Call& x) const override {
    return {kernels::AveragePoolGradient(x.context(), geometry(), x[0])};
  }
};

}  // namespace

Pooled MaxPool(Value x, const kernels::PoolingGeometry& geometry) {
  const Values outputs = ApplyAll<MaxPoolOp>({x}, geometry);
  return {outputs[0], outputs[1]};
}

const kernels::PoolingGeometry* MaxPoolWindows(const Node& node) {
  const auto* const pool = node.As<MaxPoolOp>();
  return pool != nullptr ? &pool->geometry() : nullptr;
}

Pooled StochasticPool(Value x, Value key, const kernels::PoolingGeometry& geometry) {
  const Values outputs = ApplyAll<StochasticPoolOp>({x, key}, geometry);
  return {outputs[0], outputs[1]};
}

Value ExpectedPool(Value x, const kernels::PoolingGeometry& geometry) {
  return Apply<ExpectedPoolOp>({x}, geometry);
}

Value AveragePool(Value x, const kernels::PoolingGeometry& geometry) {
  return Apply<AveragePoolOp>({x}, geometry);
}

Value AveragePoolGradient(Value dy, const kernels::PoolingGeometry& geometry) {
  return Apply<AveragePoolGradientOp>({dy}, geometry);
}

}  // namespace caffe::graph
