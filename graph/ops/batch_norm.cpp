#include "graph/ops/batch_norm.hpp"

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"

namespace caffe::graph {
namespace {

class ChannelMomentsOp final : public Operation {
 public:
  const char* name() const override { return "ChannelMoments"; }
  Types Infer(const Values& x) const override { return Types(3, {{x[0].size(1)}, x[0].element()}); }
  Tensors Run(const Call& x) const override {
    const kernels::Moments moments = kernels::ChannelMoments(x.context(), x[0]);
    return {moments.mean, moments.variance, moments.mean_correction};
  }
  bool AcceptsBfloat16(int input) const override { return true; }
};

class NextRunningSumsOp final : public Operation {
 public:
  NextRunningSumsOp(double fraction, double unbias) : fraction_(fraction), unbias_(unbias) {}

  const char* name() const override { return "NextRunningSums"; }
  Types Infer(const Values& x) const override {
    const Shape& channels = x[3].shape();
    DOPPIO_REQUIRE(x[0].shape() == channels && x[1].shape() == channels && x[2].count() == 1,
                   "running sums of {} and {}, with a total of {}, do not fit statistics of {}.",
                   x[0].shape(), x[1].shape(), x[2].shape(), channels);
    return {x[0].type(), x[1].type(), x[2].type()};
  }
  Tensors Run(const Call& x) const override {
    const kernels::RunningSums next =
        kernels::NextRunningSums(x.context(), {x[0], x[1], x[2]}, fraction_, x[3], x[4], unbias_);
    return {next.mean, next.variance, next.total};
  }

 private:
  double fraction_;
  double unbias_;
};

}  // namespace

Moments ChannelMoments(Value x) {
  const Values moments = ApplyAll<ChannelMomentsOp>({x});
  return {moments[0], moments[1], moments[2]};
}

Value Standardize(Value x, const Moments& moments, double eps) {
  const kernels::Elementwise inverse_root(kernels::Elementwise::kPower, 1, eps, -0.5);
  return Apply<StandardizeOp>(
      {x, moments.mean, Map(inverse_root, moments.variance), moments.mean_correction});
}

RunningSums NextRunningSums(const RunningSums& sums, double fraction, const Moments& batch,
                            double unbias) {
  const Values next = ApplyAll<NextRunningSumsOp>(
      {sums.mean, sums.variance, sums.total, batch.mean, batch.variance}, fraction, unbias);
  return {next[0], next[1], next[2]};
}

Value PerChannel(Value numbers, Value x) {
  return Reshape(numbers, kernels::PerChannel(x.shape()));
}

kernels::Standardization StandardizationOf(const Call& x) {
  return {x.context().Plain(x[kMean]), x.context().Plain(x[kInverseDeviation]),
          /*of_batch=*/x[kMeanRest].defined(), x[kMeanRest]};
}

Types StandardizeOp::Infer(const Values& x) const {
  const Shape channels = {x[kStandardized].size(1)};
  DOPPIO_REQUIRE(x[kMean].shape() == channels && x[kInverseDeviation].shape() == channels,
                 "statistics of {} and {} do not fit an input of {}.", x[kMean].shape(),
                 x[kInverseDeviation].shape(), x[kStandardized].shape());
  return {x[kStandardized].type()};
}

Tensor StandardizeOp::RunWith(const Call& x, const kernels::Epilogue& epilogue) const {
  return kernels::BatchNorm(x.context(), x[kStandardized], StandardizationOf(x), epilogue);
}

Values StandardizeOp::Gradient(const Backprop& node) const {
  Values inputs = node.x;
  inputs.push_back(node.dy[0]);
  return {Apply<StandardizeGradientOp>(inputs)};
}

Tensors StandardizeGradientOp::Run(const Call& x) const {
  return {kernels::BatchNormGradient(x.context(), x[kStandardized], StandardizationOf(x), {},
                                     Tensor(), x[kStandardizeInputs])
              .dx};
}

}  // namespace caffe::graph
