#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include <gflags/gflags.h>
#include <glog/logging.h>

#include "base/check.hpp"
#include "base/threads.hpp"
#include "framework/net.hpp"
#include "solvers/registry.hpp"
#include "solvers/solver.hpp"
#include "tools/command.hpp"
#include "tools/command_line.hpp"
#include "tools/json.hpp"
#include "tools/net_flags.hpp"
#include "tools/random_inputs.hpp"
#include "tools/results.hpp"
#include "tools/timing.hpp"
#include "tools/weight_files.hpp"

DEFINE_bool(forward_only, false, "Time inference: no backward pass, and nothing kept for one");
DEFINE_bool(update, false, "Time whole training steps, with an SGD update of the weights");
DEFINE_double(seconds, 0, "Run for about this long, in place of --iterations");

namespace caffe {
namespace {

constexpr int kFewestTimedSteps = 4;
// With --update, the passes for the table get this much of --seconds on top.
constexpr double kTableShare = 0.25;

struct Benchmark {
  PassTimes times;
  vector<double> whole_steps;  // With the update, if there is one.

  double Mean(double StepTime::*pass) const {
    return std::accumulate(times.steps.begin(), times.steps.end(), 0.0,
                           [&](double sum, const StepTime& step) { return sum + step.*pass; });
  }
  double Total() const { return std::accumulate(whole_steps.begin(), whole_steps.end(), 0.0); }
  double Median() const {
    vector<double> sorted = whole_steps;
    std::sort(sorted.begin(), sorted.end());
    return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
  }
};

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

void RequireNonEmptyBatch(const Net<float>& net) {
  for (size_t layer = 0; layer < net.layers().size(); ++layer) {
    for (const int top : net.top_ids(layer)) {
      const Shape& shape = net.blobs()[top]->dims();
      DOPPIO_REQUIRE(!net.bottom_ids(layer).empty() || shape.count() > 0,
                     "{}: the input \"{}\" is {}, so there is nothing to time.", FLAGS_model,
                     net.blob_names()[top], shape);
    }
  }
}

void PrepareForTiming(Net<float>* net) {
  RequireNonEmptyBatch(*net);
  if (!FLAGS_weights.empty()) {
    LoadNamedWeights(FLAGS_weights, FreshLayers::kWarn, net);
  }
  FillInputsAtRandom(net);
  const vector<bool>& needed = net->layer_need_backward();
  LOG_IF(WARNING, !FLAGS_forward_only && std::count(needed.begin(), needed.end(), true) == 0)
      << "No gradient is needed, so the backward pass is empty. Give the net a loss, or "
         "force_backward: true; or time it with --forward_only.";
}

Benchmark TimeNet(const NetParameter& definition, TimeBudget budget) {
  Net<float> net(definition);
  const auto passes =
      FLAGS_forward_only ? Net<float>::kForwardOnly : Net<float>::kForwardAndBackward;
  net.KeepOnlyOutputs(passes);
  PrepareForTiming(&net);
  const PassTimes times = TimePasses(budget, passes, &net);
  return {times, times.passes};
}

Benchmark TimeTraining(const NetParameter& definition, TimeBudget budget) {
  DOPPIO_REQUIRE(!FLAGS_forward_only, "give --update or --forward_only, not both.");
  SolverParameter settings;
  *settings.mutable_net_param() = definition;
  settings.set_solver_mode(SolverParameter::CPU);
  settings.set_lr_policy("fixed");
  settings.set_base_lr(1e-6);  // So small that the weights, and so the times, stay as they are.
  settings.set_momentum(0.9);
  settings.set_weight_decay(1e-4);
  settings.set_snapshot_after_train(false);
  const std::unique_ptr<Solver<float>> solver(SolverRegistry<float>::CreateSolver(settings));
  solver->KeepOnlyOutputs();
  PrepareForTiming(solver->net().get());
  const vector<double> whole_steps = TimeRuns(budget, [&] { solver->Step(1); });
  budget.seconds *= kTableShare;
  return {TimePasses(budget, Net<float>::kForwardAndBackward, solver->net().get()), whole_steps};
}

Json BenchmarkJson(const Benchmark& benchmark) {
  Json steps = Json::array();
  for (const StepTime& step : benchmark.times.steps) {
    steps.push_back(
        {{"name", step.name}, {"forward_ms", step.forward}, {"backward_ms", step.backward}});
  }
  const double forward = benchmark.Mean(&StepTime::forward);
  const double backward = benchmark.Mean(&StepTime::backward);
  return {{"step_ms", benchmark.Median()}, {"forward_ms", forward},
          {"backward_ms", backward},       {"forward_backward_ms", forward + backward},
          {"total_ms", benchmark.Total()}, {"iterations", benchmark.whole_steps.size()},
          {"threads", ThreadCount()},      {"steps", steps}};
}

void PrintBenchmark(const Benchmark& benchmark) {
  // Never in exponent form, which scripts do not expect.
  const auto print = [](const string& label, double time, bool shown = true) {
    if (shown) {
      PrintAndLog(fmt::format("{}: {:.4f} ms.", label, time));
    }
  };
  size_t width = 10;
  for (const StepTime& step : benchmark.times.steps) {
    width = std::max(width, step.name.size());
  }
  PrintAndLog("Average time per layer: ");
  for (const StepTime& step : benchmark.times.steps) {
    print(fmt::format("{:>{}}\tforward", step.name, width), step.forward);
    print(fmt::format("{:>{}}\tbackward", step.name, width), step.backward, !FLAGS_forward_only);
  }
  const double forward = benchmark.Mean(&StepTime::forward);
  const double backward = benchmark.Mean(&StepTime::backward);
  print("Average Forward pass", forward);
  print("Average Backward pass", backward, !FLAGS_forward_only);
  print("Average Forward-Backward", forward + backward, !FLAGS_forward_only);
  print("Average Step with update", benchmark.Total() / benchmark.whole_steps.size(), FLAGS_update);
  print("Total Time", benchmark.Total());
}

void RunTime(const Operands&) {
  ApplyRunFlags();
  const TimeBudget budget = BudgetFromFlags();
  const NetParameter definition = ReadModel(TRAIN);
  const Benchmark benchmark =
      FLAGS_update ? TimeTraining(definition, budget) : TimeNet(definition, budget);
  if (FLAGS_json) {
    PrintJson(BenchmarkJson(benchmark));
  } else {
    PrintBenchmark(benchmark);
  }
}

const CommandRegistration kTimeCommand({
    "time",
    "Measure a net's speed, whole and layer by layer",
    "--model=NET",
    {"model", "weights", "iterations", "seconds", "forward_only", "update", "json", "phase",
     "stage", "level", "seed", "threads", "gpu"},
    "--model=deploy.prototxt --phase=TEST --forward_only --seconds=5",
    RunTime,
});

}  // namespace
}  // namespace caffe
