#include "graph/ops/vision/row_norm.hpp"

#include "base/check.hpp"
#include "kernels/row_norm.hpp"

namespace caffe::graph {
namespace {

// An input with one number for each channel of x[0]; or, if it was left out, `neutral` for each.
Tensor ChannelsOr(const Call& x, int input, double neutral) {
  return x[input].defined() ? x[input] : x.context().Full({x[0].size(1)}, x[0].type(), neutral);
}

// After the result, its outputs are the members of kernels::RowStatistics.
class GroupNormalizationOp final : public Operation {
 public:
  GroupNormalizationOp(int64_t groups, double eps) : groups_(groups), eps_(eps) {}

  const char* name() const override { return "GroupNormalization"; }
  std::string attributes() const override {
    return fmt::format("num_groups={} epsilon={:g}", groups_, eps_);
  }
  Types Infer(const Values& x) const override {
    const int64_t channels = x[0].size(1);
    DOPPIO_REQUIRE(groups_ >= 1 && channels % groups_ == 0,
                   "cannot cut the channels of {} into {} groups.", x[0].shape(), groups_);
    for (const Value weights : {x[1], x[2]}) {
      DOPPIO_REQUIRE(!weights.defined() || weights.shape() == Shape{channels},
                     "weights of {} do not fit an input of {}.", weights.shape(), x[0].shape());
    }
    const Type rows = {{x[0].size(0), groups_}, x[0].element()};
    return {x[0].type(), rows, rows, rows};
  }
  Tensors Run(const Call& x) const override {
    const auto& normalize = x.narrows() ? kernels::NormalizeAndNarrowRows : kernels::NormalizeRows;
    const auto [y, rows] =
        normalize(x.context(), x[0], groups_, eps_, ChannelsOr(x, 1, 1), ChannelsOr(x, 2, 0));
    return {y, rows.mean, rows.mean_correction, rows.inverse_deviation};
  }
  Values Gradient(const Backprop& node) const override {
    return ApplyAll<GroupNormalizationGradientOp>(
        {node.x[0], node.x[1], node.dy[0], node.y[1], node.y[2], node.y[3], Value()});
  }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kOnRequest; }
  int bfloat16_matrix_outputs() const override { return 1; }
  bool bfloat16_only_on_gpu() const override { return true; }

 private:
  int64_t groups_;
  double eps_;
};

}  // namespace

Value GroupNormalization(Value x, Value scale, Value shift, int64_t groups, double eps) {
  return Apply<GroupNormalizationOp>({x, scale, shift}, groups, eps);
}

Types GroupNormalizationGradientOp::Infer(const Values& x) const {
  const Type channels = {{x[kX].size(1)}, x[kX].element()};
  return {x[kX].type(), channels, channels};
}

Tensors GroupNormalizationGradientOp::Run(const Call& x) const {
  const kernels::RowStatistics rows = {x[kStatistics], x[kStatistics + 1], x[kStatistics + 2]};
  const Tensor scale = ChannelsOr(x, kScale, 1);
  const kernels::RowNormGradients gradients =
      x[kAddend].defined()
          ? kernels::AddNormalizeRowsGradient(x.context(), x[kX], rows, scale, x[kDy], x[kAddend])
          : kernels::NormalizeRowsGradient(x.context(), x[kX], rows, scale, x[kDy]);
  return {gradients.x, gradients.scale, gradients.shift};
}

}  // namespace caffe::graph
