#include "graph/ops/vision/unfolding.hpp"

#include "base/check.hpp"

namespace caffe::graph {
namespace {

// Adds each patch back into images of `shape`.
class FoldOp final : public Operation {
 public:
  FoldOp(const kernels::ConvolutionGeometry& geometry, const Shape& shape)
      : geometry_(geometry), shape_(shape) {}

  const char* name() const override { return "Fold"; }
  Types Infer(const Values& x) const override { return {{shape_, x[0].element()}}; }
  Tensors Run(const Call& x) const override {
    return {kernels::Fold(x.context(), geometry_, x[0], shape_)};
  }

 private:
  kernels::ConvolutionGeometry geometry_;
  Shape shape_;
};

class UnfoldOp final : public Operation {
 public:
  explicit UnfoldOp(const kernels::ConvolutionGeometry& geometry) : geometry_(geometry) {}

  const char* name() const override { return "Unfold"; }
  std::string attributes() const override {
    return fmt::format("kernel_shape={}", fmt::join(geometry_.kernel, ","));
  }
  Types Infer(const Values& x) const override {
    const Shape input = x[0].shape();
    DOPPIO_REQUIRE(input.rank() == geometry_.kernel.rank() + 2,
                   "cannot take patches of {} from {}.", geometry_.kernel, input);
    const int64_t taps = Shape{input[1]}.Append(geometry_.kernel).count();
    return {{Shape{input[0], taps}.Append(geometry_.OutputSize(input.Sub(2))), x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::Unfold(x.context(), geometry_, x[0])};
  }
  Values Gradient(const Backprop& node) const override {
    return {Apply<FoldOp>({node.dy[0]}, geometry_, node.x[0].shape())};
  }

 private:
  kernels::ConvolutionGeometry geometry_;
};

}  // namespace

Value Unfold(Value x, const kernels::ConvolutionGeometry& geometry) {
  return Apply<UnfoldOp>({x}, geometry);
}

}  // namespace caffe::graph
