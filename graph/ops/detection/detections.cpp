#include "graph/ops/detection/detections.hpp"

#include <cstdint>
#include <utility>

namespace caffe::graph {
namespace {

// A plain matrix, with two axes of size 1 in front.
Tensor WithFourAxes(const Tensor& rows) { return rows.Reshape({1, 1, rows.size(0), rows.size(1)}); }

class DetectOp final : public Operation {
 public:
  explicit DetectOp(const kernels::DetectionRules& rules) : rules_(rules) {}

  const char* name() const override { return "Detect"; }
  Types Infer(const Values& x) const override { return {{{1, 1, 1, 7}, x[0].element()}}; }
  Tensors Run(const Call& x) const override {
    return {WithFourAxes(kernels::Detect(x.context(), {x[0], x[1], x[2]}, rules_))};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  kernels::DetectionRules rules_;
};

class DetectInGridsOp final : public Operation {
 public:
  explicit DetectInGridsOp(kernels::GridRules rules) : rules_(std::move(rules)) {}

  const char* name() const override { return "DetectInGrids"; }
  Types Infer(const Values& x) const override { return {{{1, 1, 1, 7}, x[0].element()}}; }
  Tensors Run(const Call& x) const override {
    Tensors maps(rules_.anchors.size());
    for (size_t i = 0; i < maps.size(); ++i) {
      maps[i] = x[i];
    }
    return {WithFourAxes(kernels::DetectInGrids(x.context(), maps, rules_))};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  kernels::GridRules rules_;
};

class ProposeOp final : public Operation {
 public:
  explicit ProposeOp(kernels::ProposalRules rules) : rules_(std::move(rules)) {}

  const char* name() const override { return "Propose"; }
  Types Infer(const Values& x) const override {
    return {{{1, 5}, x[0].element()}, {{1, 1}, x[0].element()}};
  }
  Tensors Run(const Call& x) const override {
    const kernels::Proposals proposals = kernels::Propose(x.context(), x[0], x[1], x[2], rules_);
    return {proposals.regions, proposals.scores};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  kernels::ProposalRules rules_;
};

class EvaluateDetectionsOp final : public Operation {
 public:
  explicit EvaluateDetectionsOp(std::shared_ptr<const kernels::EvaluationRules> rules)
      : rules_(std::move(rules)) {}

  const char* name() const override { return "EvaluateDetections"; }
  Types Infer(const Values& x) const override {
    const int64_t classes = rules_->classes - (rules_->background < rules_->classes ? 1 : 0);
    return {{{1, 1, classes + x[0].count() / 7, 5}, x[0].element()},
            {Shape(), ElementType::kInt64}};
  }
  Tensors Run(const Call& x) const override {
    const kernels::DetectionMatches verdicts =
        kernels::EvaluateDetections(x.context(), x[0], x[1], *rules_, *x[2].data<int64_t>());
    return {WithFourAxes(verdicts.rows), Tensor::FromVector<int64_t>({}, {verdicts.images})};
  }
  Values Gradient(const Backprop& node) const override { return {}; }

 private:
  std::shared_ptr<const kernels::EvaluationRules> rules_;
};

}  // namespace

Value Detect(const PriorPredictions& predictions, const kernels::DetectionRules& rules) {
  return Apply<DetectOp>({predictions.offsets, predictions.scores, predictions.priors}, rules);
}

Value DetectInGrids(const Values& maps, const kernels::GridRules& rules) {
  return Apply<DetectInGridsOp>(maps, rules);
}

Proposals Propose(Value scores, Value offsets, Value images, const kernels::ProposalRules& rules) {
  const Values y = ApplyAll<ProposeOp>({scores, offsets, images}, rules);
  return {y[0], y[1]};
}

DetectionMatches EvaluateDetections(Value detections, Value objects, Value first_image,
                                    const std::shared_ptr<const kernels::EvaluationRules>& rules) {
  const Values y = ApplyAll<EvaluateDetectionsOp>({detections, objects, first_image}, rules);
  return {y[0], y[1]};
}

}  // namespace caffe::graph
