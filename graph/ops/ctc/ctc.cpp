#include "graph/ops/ctc/ctc.hpp"

#include "base/check.hpp"
#include "graph/ops/elementwise.hpp"
#include "graph/ops/shape.hpp"

namespace caffe::graph {
namespace {

void RequireLabelRows(Value labels, int64_t items) {
  DOPPIO_REQUIRE(labels.rank() == 2 && labels.size(0) == items,
                 "labels of {} are not a row for each of {} items.", labels.shape(), items);
}

// The second output is the derivatives.
class CtcLossOp final : public Operation {
 public:
  explicit CtcLossOp(int64_t blank) : blank_(blank) {}

  const char* name() const override { return "CtcLoss"; }
  std::string attributes() const override { return fmt::format("blank={}", blank_); }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(x[0].rank() == 3 && blank_ >= 0 && blank_ < x[0].size(2),
                   "{} is not steps x items x classes, with the blank {} among them.", x[0].shape(),
                   blank_);
    RequireLabelRows(x[1], x[0].size(1));
    return {{Shape{x[0].size(1)}, x[0].element()}, x[0].type()};
  }
  Tensors Run(const Call& x) const override {
    const kernels::CtcLosses losses = kernels::CtcLoss(x.context(), x[0], x[1], blank_);
    return {losses.values, losses.derivatives};
  }
  Values Gradient(const Backprop& node) const override {
    return {node.y[1] * Reshape(node.dy[0], {node.dy[0].count(), 1})};
  }

 private:
  int64_t blank_;
};

class CtcSpellOp final : public Operation {
 public:
  CtcSpellOp(int64_t blank, bool merge_runs) : blank_(blank), merge_runs_(merge_runs) {}

  const char* name() const override { return "CtcCollapse"; }
  std::string attributes() const override {
    return fmt::format("blank={} merge_runs={:d}", blank_, merge_runs_);
  }
  Types Infer(const Values& x) const override {
    DOPPIO_REQUIRE(x[0].rank() == 2, "paths of {} are not steps x items.", x[0].shape());
    return {{{x[0].size(1), x[0].size(0)}, x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::CtcCollapse(x.context(), x[0], blank_, merge_runs_)};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  int64_t blank_;
  bool merge_runs_;
};

class CtcAccuraciesOp final : public Operation {
 public:
  explicit CtcAccuraciesOp(const kernels::CtcAlphabet& alphabet) : alphabet_(alphabet) {}

  const char* name() const override { return "CtcAccuracies"; }
  std::string attributes() const override { return fmt::format("blank={}", alphabet_.blank); }
  Types Infer(const Values& x) const override {
    RequireLabelRows(x[0], x[0].size(0));
    RequireLabelRows(x[1], x[0].size(0));
    return {{Shape{2}, x[1].element()}};
  }
  Tensors Run(const Call& x) const override {
    return {kernels::CtcAccuracies(x.context(), x[0], x[1], alphabet_)};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  kernels::CtcAlphabet alphabet_;
};

}  // namespace

Value CtcLoss(Value log_probabilities, Value labels, int64_t blank) {
  return Apply<CtcLossOp>({log_probabilities, labels}, blank);
}

Value CtcCollapse(Value paths, int64_t blank, bool merge_runs) {
  return Apply<CtcSpellOp>({paths}, blank, merge_runs);
}

Value CtcAccuracies(Value read, Value truth, const kernels::CtcAlphabet& alphabet) {
  return Apply<CtcAccuraciesOp>({read, truth}, alphabet);
}

}  // namespace caffe::graph
