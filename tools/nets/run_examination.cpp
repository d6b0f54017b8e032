#include "tools/nets/run_examination.hpp"

#include <filesystem>
#include <memory>

#include "base/check.hpp"
#include "base/processor.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "io/prototxt.hpp"
#include "report/drawing.hpp"
#include "report/graphviz.hpp"
#include "tools/flags/class_names.hpp"
#include "tools/nets/data_shapes.hpp"
#include "tools/nets/net_edits.hpp"
#include "tools/nets/random_inputs.hpp"
#include "tools/nets/timing.hpp"
#include "tools/terminal/progress_bar.hpp"
#include "tools/working_folder.hpp"

namespace caffe {
namespace {

constexpr TimeBudget kBudgetOfAReport = {2, 0.3};

LayerTimes TimeLayers(Net<float>* net) {
  const auto arena = std::make_shared<Arena>();
  net->KeepOnlyOutputs(Net<float>::kForwardAndBackward);
  net->set_allocator(arena);
  FillInputsAtRandom(net);
  LayerTimes times = {{}, fmt::format("{}, {}", ProcessorName(), Counted(ThreadCount(), "thread"))};
  for (const StepTime& step :
       TimePasses(kBudgetOfAReport, TimedWork::kBackward, *arena, net).steps) {
    times.steps.push_back({step.name, step.forward.mean, step.backward.mean});
  }
  return times;
}

void ExamineTrainNet(const Examination& examination, RunFindings* findings) {
  std::unique_ptr<Net<float>> net;
  findings->net.Try([&] {
    const NetParameter definition = RecordedNet(findings->run.train_net);
    try {
      net = std::make_unique<Net<float>>(WithoutAbsentData(WithoutWriters(definition)));
    } catch (const Error& error) {
      findings->times.trouble = examination.runs_nets ? error.what() : "";
    }
    return SketchOf(definition, net.get());
  });
  if (findings->net.value) {
    const NetSketch untitled = {"", findings->net.value->layers};
    findings->drawing.Try([&] { return RenderGraph(DrawNet(untitled), "svg"); });
  }
  if (net != nullptr && examination.runs_nets) {
    findings->times.Try([&] { return TimeLayers(net.get()); });
  }
}

std::string SnapshotToReview(const RecordedRun& run) {
  const std::map<int, std::string> snapshots = SurvivingSnapshots(run);
  DOPPIO_REQUIRE(!run.snapshots.empty(), "the run has taken no snapshot.");
  DOPPIO_REQUIRE(!snapshots.empty(), "the run's snapshots are gone. The last was {}.",
                 run.snapshots.rbegin()->second);
  const int best = run.best_tests.empty() ? -1 : run.best_tests.rbegin()->first;
  return snapshots.count(best) > 0 ? snapshots.at(best) : snapshots.rbegin()->second;
}

ReviewedSnapshot ReviewRun(const RecordedRun& run, const NetParameter& test_net,
                           const Examination& examination) {
  const std::string weights =
      examination.weights.empty() ? SnapshotToReview(run) : examination.weights;
  const SolverParameter solver = ParseSolver(run.solver.text, run.solver.file);
  const int tested = solver.test_iter().empty() ? 0 : solver.test_iter(0);
  TestRun test(test_net, weights, examination.batches > 0 ? examination.batches : tested);
  ProgressBar bar("Testing", test.batches());
  test.set_progress([&](int done) { bar.Update(done); });
  return ReviewSnapshot(test_net, solver, weights, &test);
}

// One for each class.
std::vector<std::string> NamesOfClasses(const ReviewedSnapshot& snapshot) {
  const int classes = snapshot.classes();
  ClassNames names(snapshot.class_names);
  if (!names.AreFor(classes, /*is_only_output=*/true)) {
    names.RefuseLabelsFor(classes);
    names = {};
  }
  std::vector<std::string> all(classes);
  for (int i = 0; i < classes; ++i) {
    all[i] = names[i];
  }
  return all;
}

}  // namespace

RunFindings ExamineRun(const std::string& name, const RecordedRun& run,
                       const Examination& examination) {
  RunFindings findings = {name, run};
  std::optional<WorkingFolderScope> in_folder(std::in_place, run.folder);
  ExamineTrainNet(examination, &findings);
  if (examination.runs_nets && !run.test_net.text.empty()) {
    findings.review.Try([&]() -> std::optional<ReviewedSnapshot> {
      const NetParameter test_net = RecordedNet(run.test_net);
      if (!CanBeReviewed(test_net)) {
        return std::nullopt;
      }
      return ReviewRun(run, WithoutWriters(test_net), examination);
    });
  }
  in_folder.reset();  // --labels is named from the user's folder.
  if (auto& snapshot = findings.review.value) {
    snapshot->class_names = NamesOfClasses(*snapshot);
  }
  return findings;
}

}  // namespace caffe
