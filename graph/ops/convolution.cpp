#include "graph/ops/convolution.hpp"

#include "base/check.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/shape.hpp"

namespace caffe::graph {
namespace {

std::string Describe(const kernels::ConvolutionGeometry& geometry) {
  std::string text;
  const auto add = [&](const char* name, const Shape& sizes, int64_t usual) {
    if (sizes != Shape::Filled(sizes.rank(), usual)) {
      text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, fmt::join(sizes, ","));
    }
  };
  add("strides", geometry.stride, 1);
  const bool even = geometry.PadAfter() == geometry.pad;
  add("pads", even ? geometry.pad : Shape(geometry.pad).Append(geometry.end_pad), 0);
  add("dilations", geometry.dilation, 1);
  add("group", {geometry.groups}, 1);
  return text;
}

// Throws unless `weights` are those of a convolution of `input`.
Shape ConvolvedShape(const kernels::ConvolutionGeometry& geometry, const Shape& input,
                     const Shape& weights) {
  DOPPIO_REQUIRE(input.rank() == geometry.kernel.rank() + 2 && weights.rank() == input.rank() &&
                     weights.Sub(2) == geometry.kernel && weights[1] * geometry.groups == input[1],
                 "weights of {} do not fit a convolution of {}.", weights, input);
  return Shape{input[0], weights[0]}.Append(geometry.OutputSize(input.Sub(2)));
}

// x, dy -> the gradient of a convolution's weights.
class ConvWeightGradientOp final : public Operation {
 public:
  explicit ConvWeightGradientOp(const kernels::ConvolutionGeometry& geometry)
      : geometry_(geometry) {}

  const char* name() const override { return "ConvWeightGradient"; }
  std::string attributes() const override { return Describe(geometry_); }
  Types Infer(const Values& x) const override {
    return {{Shape{x[1].size(1), x[0].size(1) / geometry_.groups}.Append(geometry_.kernel),
             x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::ConvolveWeightGradient(x.context(), geometry_, x[0], x[1])};
  }
  bool AcceptsBfloat16(int input) const override { return true; }
  size_t ScratchBytes(const Context& context, const Types& x) const override {
    return kernels::ConvolutionScratchBytes(
        context, {kernels::ConvolutionCall::kWeightGradient, geometry_, x[0].shape, x[1].shape,
                  x[0].element, /*has_epilogue=*/false});
  }

 private:
  kernels::ConvolutionGeometry geometry_;
};

class ConvTransposeOp final : public EpilogueHost {
 public:
  ConvTransposeOp(const Shape& shape, const kernels::ConvolutionGeometry& geometry)
      : shape_(shape), geometry_(geometry) {}

  const char* name() const override { return "ConvTranspose"; }
  std::string attributes() const override { return Describe(geometry_); }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(ConvolvedShape(geometry_, shape_, x[1].shape()) == x[0].shape(),
                   "a convolution of {} does not give {}.", shape_, x[0].shape());
    return {{shape_, x[0].element()}};
  }
  Tensor RunWith(const Call& x, const kernels::Epilogue& epilogue) const override {
    return kernels::ConvolveInputGradient(x.context(), geometry_, x[0], x.operand(1).factor(),
                                          shape_, epilogue);
  }
  bool AcceptsBfloat16(int input) const override { return input == 0; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  Values Gradient(const Backprop& node) const override {
    const Value dy = Dense(node.dy[0]);
    const Value d_weights = Apply<ConvWeightGradientOp>({dy, node.x[0]}, geometry_);
    return {Conv(dy, node.x[1], Value(), geometry_), d_weights};
  }
  size_t ScratchBytes(const Context& context, const Types& x) const override {
    return kernels::ConvolutionScratchBytes(
        context, {kernels::ConvolutionCall::kInputGradient, geometry_, shape_, x[0].shape,
                  x[0].element, /*has_epilogue=*/x.size() > 2});
  }

 private:
  Shape shape_;
  kernels::ConvolutionGeometry geometry_;
};

}  // namespace

Value Conv(Value x, Value weights, Value bias, const kernels::ConvolutionGeometry& geometry) {
  return Apply<ConvOp>({x, weights, bias}, geometry);
}

Value ConvTranspose(Value x, Value weights, const Shape& shape,
                    const kernels::ConvolutionGeometry& geometry) {
  return Apply<ConvTransposeOp>({x, weights}, shape, geometry);
}

std::string ConvOp::attributes() const { return Describe(geometry_); }

Types ConvOp::Infer(const Values& x) const {
  const Shape shape = ConvolvedShape(geometry_, x[0].shape(), x[1].shape());
  DOPPIO_REQUIRE(!x[2].defined() || x[2].shape() == Shape{shape[1]},
                 "a bias of {} does not fit {} filters.", x[2].shape(), shape[1]);
  return {{shape, x[0].element()}};
}

Tensor ConvOp::RunWith(const Call& x, const kernels::Epilogue& epilogue) const {
  return kernels::Convolve(x.context(), geometry_, x[0], FiltersAt(x, kWeights), epilogue);
}

Values ConvOp::Gradient(const Backprop& node) const {
  const Value x = node.x[0];
  const Value dy = Dense(node.dy[0]);
  const Value d_bias = Reshape(SumTo(dy, kernels::PerChannel(dy.shape())), {dy.size(1)});
  const Value d_weights = Apply<ConvWeightGradientOp>({x, dy}, geometry_);
  return {ConvTranspose(dy, node.x[1], x.shape(), geometry_), d_weights, d_bias};
}

size_t ConvOp::ScratchBytes(const Context& context, const Types& x) const {
  // An input that is left out is empty, and those after the bias are an epilogue's.
  const bool has_epilogue = x[2].bytes() > 0 || x.size() > 3;
  return kernels::ConvolutionScratchBytes(
      context, {kernels::ConvolutionCall::kForward, geometry_, x[0].shape,
                ConvolvedShape(geometry_, x[0].shape, x[1].shape), x[0].element, has_epilogue});
}

std::shared_ptr<const kernels::PreparedWeights> ConvOp::Prepare(const Context& context,
                                                                const Tensor& weights) const {
  return kernels::PrepareFilters(context, geometry_, weights);
}

}  // namespace caffe::graph
