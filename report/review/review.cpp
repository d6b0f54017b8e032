#include "report/review/review.hpp"

#include <filesystem>

#include "io/weights/weights.hpp"
#include "report/review/class_scores.hpp"
#include "solvers/checks/checks.hpp"

namespace caffe {
namespace {

Review ReviewByKind(const NetParameter& test_net, const SolverParameter& solver, TestRun* run) {
  if (const auto judges = DetectionMetricsOf(test_net); !judges.empty()) {
    return ReviewDetector(judges, solver.ap_version(), run);
  }
  const LayerParameter& judge = *ClassificationMetricOf(test_net);
  if (HasPixelLabels(judge, run->net())) {
    return ReviewSegmenter(judge, run);
  }
  return ReviewClassifier(test_net, judge, run);
}

}  // namespace

int ReviewedSnapshot::classes() const {
  return std::visit([](const auto& kind) { return kind.classes; }, review);
}

bool CanBeReviewed(const NetParameter& test_net) {
  return ClassificationMetricOf(test_net) != nullptr || !DetectionMetricsOf(test_net).empty();
}

ReviewedSnapshot ReviewSnapshot(const NetParameter& test_net, const SolverParameter& solver,
                                const std::string& weights, TestRun* run) {
  const std::vector<std::string> learnt = ReadClassNames(weights);
  checks::RequireSameLabelsAsWeights(learnt, checks::ViewOf(run->net()));
  return {std::filesystem::path(weights).filename(), ReviewByKind(test_net, solver, run), learnt};
}

}  // namespace caffe
