#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "framework/net.hpp"
#include "io/atomic_file.hpp"
#include "solvers/registry.hpp"
#include "solvers/solver.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/net_flags.hpp"
#include "tools/flags/output_format.hpp"
#include "tools/flags/weight_files.hpp"
#include "tools/json.hpp"
#include "tools/nets/data_shapes.hpp"
#include "tools/nets/net_edits.hpp"
#include "tools/nets/random_inputs.hpp"
#include "tools/terminal/timing_report.hpp"

DEFINE_bool(forward_only, false, "Time inference: no backward pass, and nothing kept for one");
DEFINE_bool(update, false, "Time whole training steps, with an SGD update of the weights");
DEFINE_bool(all_blobs, false, "Keep every blob readable, as a program that lists no outputs does");
DEFINE_double(seconds, 0, "Run for about this long, in place of --iterations");
DEFINE_string(trace, "", "A file for the last pass, step by step, that Perfetto opens");

namespace caffe {
namespace {

constexpr int kFewestTimedSteps = 4;
// Where whole steps are timed apart, the passes for the table get this much of --seconds on top.
constexpr double kTableShare = 0.25;

TimeBudget BudgetFromFlags() {
  if (!FlagIsGiven("seconds")) {
    DOPPIO_REQUIRE(FLAGS_iterations > 0, "--iterations is {}, but must be at least 1.",
                   FLAGS_iterations);
    return {FLAGS_iterations, 0};
  }
  DOPPIO_REQUIRE(!FlagIsGiven("iterations"), "give --seconds or --iterations, not both.");
  DOPPIO_REQUIRE(std::isfinite(FLAGS_seconds) && FLAGS_seconds >= 0,
                 "--seconds takes a time from 0 up, not {}.", FLAGS_seconds);
  return {kFewestTimedSteps, FLAGS_seconds};
}

// An imported net may start from an empty input, such as a cache of keys.
void RequireNonEmptyBatch(const Net<float>& net) {
  if (HasOperators(net)) {
    return;
  }
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    for (const int top : net.top_ids(layer)) {
      const Shape& shape = net.blobs()[top]->dims();
      DOPPIO_REQUIRE(!net.bottom_ids(layer).empty() || shape.count() > 0,
                     "{}: the input \"{}\" is {}, so there is nothing to time.", FLAGS_model,
                     net.blob_names()[top], shape);
    }
  }
}

// Returns the arena that the net uses.
std::shared_ptr<Arena> PrepareForTiming(Net<float>* net) {
  auto arena = std::dynamic_pointer_cast<Arena>(net->context().allocator);
  DOPPIO_REQUIRE(arena != nullptr, "timing measures the arena, so unset DOPPIO_CUDA_ARENA.");
  RequireNonEmptyBatch(*net);
  if (!FLAGS_weights.empty()) {
    LoadNamedWeights(FLAGS_weights, UntrainedLayers::kWarn, net);
  }
  FillInputsAtRandom(net);
  const vector<bool>& needed = net->layer_need_backward();
  LOG_IF(WARNING, !FLAGS_forward_only && std::count(needed.begin(), needed.end(), true) == 0)
      << "No gradient is needed, so the backward pass is empty. Give the net a loss, or "
         "force_backward: true; or time it with --forward_only.";
  return arena;
}

Benchmark TimeNet(NetParameter definition, TimeBudget budget) {
  Net<float> net(std::move(definition));
  const auto passes =
      FLAGS_forward_only ? Net<float>::kForwardOnly : Net<float>::kForwardAndBackward;
  if (!FLAGS_all_blobs) {
    net.KeepOnlyOutputs(passes);
  }
  const auto arena = PrepareForTiming(&net);
  if (!FLAGS_forward_only) {
    return {TimePasses(budget, TimedWork::kBackward, *arena, &net), true};
  }
  const vector<double> whole_steps = TimeRuns(budget, [&] { net.Forward(); });
  budget.seconds *= kTableShare;
  return {TimePasses(budget, TimedWork::kForward, *arena, &net), false, whole_steps};
}

Benchmark TimeTraining(NetParameter definition, TimeBudget budget) {
  DOPPIO_REQUIRE(!FLAGS_forward_only, "give --update or --forward_only, not both.");
  SolverParameter settings;
  *settings.mutable_net_param() = std::move(definition);
  settings.set_solver_mode(SolverParameter::CPU);
  settings.set_lr_policy("fixed");
  settings.set_base_lr(
      0);  // The same work, on weights that stay as they are; and no loss is needed.
  settings.set_momentum(0.9);
  settings.set_weight_decay(1e-4);
  settings.set_snapshot_after_train(false);
  const std::unique_ptr<Solver<float>> solver(SolverRegistry<float>::CreateSolver(settings));
  if (!FLAGS_all_blobs) {
    solver->KeepOnlyOutputs();
  }
  const auto arena = PrepareForTiming(solver->net().get());
  const vector<double> whole_steps = TimeRuns(budget, [&] { solver->Step(1); });
  budget.seconds *= kTableShare;
  const TimedWork work =
      FLAGS_all_blobs ? TimedWork::kBackward : TimedWork::kBackwardDroppingGradients;
  return {TimePasses(budget, work, *arena, solver->net().get()), true, whole_steps};
}

void RunTime(const Operands&) {
  ApplyRunFlags();
  const TimeBudget budget = BudgetFromFlags();
  NetParameter definition =
      WithoutWriters(ReadModel(TRAIN, FlagIsGiven("shape") ? ReplaceDataWithInputs : nullptr));
  if (!FLAGS_trace.empty()) {
    OutputFormat(FLAGS_trace, {".json"});
    RequireWritable(FLAGS_trace);
  }
  const Benchmark benchmark = FLAGS_update ? TimeTraining(std::move(definition), budget)
                                           : TimeNet(std::move(definition), budget);
  if (!FLAGS_trace.empty()) {
    WriteFileAtomically(FLAGS_trace, JsonLine(TraceJson(benchmark)));
  }
  if (FLAGS_json) {
    PrintJson(BenchmarkJson(benchmark));
  } else {
    PrintBenchmark(benchmark);
  }
}

const CommandRegistration kTimeCommand({
    "time",
    "Measure a net's speed, whole and step by step",
    "--model=NET",
    {"model", "weights", "shape", "iterations", "seconds", "forward_only", "update", "all_blobs",
     "json", "trace", "phase: TRAIN or TEST (default: TRAIN)", "stage", "level", "seed",
     "precision", "threads", "gpu"},
    "--model=deploy.prototxt --phase=TEST --forward_only --seconds=5",
    RunTime,
});

}  // namespace
}  // namespace caffe
