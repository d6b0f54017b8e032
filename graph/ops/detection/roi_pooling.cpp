#include "graph/ops/detection/roi_pooling.hpp"

#include "base/check.hpp"

namespace caffe::graph {
namespace {

// x, regions, dy -> dx.
class RoiPoolGradientOp final : public Operation {
 public:
  explicit RoiPoolGradientOp(const kernels::RoiGrid& grid) : grid_(grid) {}

  const char* name() const override { return "RoiPoolGradient"; }
  Types Infer(const Values& x) const override { return {x[0].type()}; }
  Tensors Run(const Call& x) const override {
    return {kernels::RoiPoolGradient(x.context(), x[0], x[1], grid_, x[2])};
  }

 private:
  kernels::RoiGrid grid_;
};

class RoiPoolOp final : public Operation {
 public:
  explicit RoiPoolOp(const kernels::RoiGrid& grid) : grid_(grid) {}

  const char* name() const override {
    // In the order of RoiGrid::Method.
    constexpr const char* kNames[] = {"MaxRoiPool", "RoiAlign", "PositionSensitiveRoiPool"};
    return kNames[grid_.method];
  }
  std::string attributes() const override {
    return fmt::format("pooled_shape={},{} spatial_scale={:g}", grid_.height, grid_.width,
                       grid_.scale);
  }
  Types Infer(const Values& x) const override {
    return {
        {{x[1].size(0), x[0].size(1) / grid_.fan_in(), grid_.height, grid_.width}, x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::RoiPool(x.context(), x[0], x[1], grid_)};
  }
  Values Gradient(const Backprop& node) const override {
    return {Apply<RoiPoolGradientOp>({node.x[0], node.x[1], node.dy[0]}, grid_)};
  }

 private:
  kernels::RoiGrid grid_;
};

}  // namespace

Value RoiPool(Value x, Value regions, const kernels::RoiGrid& grid) {
  return Apply<RoiPoolOp>({x, regions}, grid);
}

}  // namespace caffe::graph
