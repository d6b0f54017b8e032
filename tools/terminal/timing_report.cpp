#include "tools/terminal/timing_report.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <glog/logging.h>

#include "base/text.hpp"
#include "base/threads.hpp"
#include "tools/terminal/results.hpp"
#include "tools/terminal/table.hpp"

namespace caffe {
namespace {

using Direction = StepRun StepTime::*;

double MeanPass(const Benchmark& benchmark, Direction direction) {
  const vector<StepTime>& steps = benchmark.times.steps;
  return std::accumulate(steps.begin(), steps.end(), 0.0, [&](double sum, const StepTime& step) {
    return sum + (step.*direction).mean;
  });
}

const vector<double>& WholeSteps(const Benchmark& benchmark) {
  return benchmark.whole_steps.empty() ? benchmark.times.passes : benchmark.whole_steps;
}

double TotalTime(const Benchmark& benchmark) {
  return std::accumulate(WholeSteps(benchmark).begin(), WholeSteps(benchmark).end(), 0.0);
}

double MedianTime(vector<double> times) {
  std::sort(times.begin(), times.end());
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

// Of the operations as the layers define them, though an algorithm such as Winograd's does fewer.
double ForwardGflops(const StepTime& step) {
  return step.forward.kernels.empty() ? 0 : step.flops / step.forward.mean / 1e6;
}

string KernelsOf(const StepRun& run) { return fmt::format("{}", fmt::join(run.kernels, ", ")); }

void PrintSteps(const Benchmark& benchmark) {
  Table table(benchmark.has_backward ? "<>>>><" : "<>>><");
  const auto add = [&](vector<string> cells) {
    if (!benchmark.has_backward) {
      cells.erase(cells.begin() + 3);
    }
    table.Add(std::move(cells));
  };
  add({"Step", "Forward ms", "GFLOP/s", "Backward ms", "Memory", "Kernels"});
  for (const StepTime& step : benchmark.times.steps) {
    const string backward = KernelsOf(step.backward);
    add({step.op.empty() ? step.name : fmt::format("{} ({})", step.name, step.op),
         fmt::format("{:.3f}", step.forward.mean), fmt::format("{:.1f}", ForwardGflops(step)),
         fmt::format("{:.3f}", step.backward.mean), ByteSize(step.forward.bytes_after),
         KernelsOf(step.forward) + (backward.empty() ? "" : "; back: " + backward)});
  }
  fmt::print(
      "{}\nMemory is what the arena holds after the step's forward pass; at most it held {}.\n",
      table.ToString(), ByteSize(benchmark.times.peak_bytes));
}

// Never in exponent form, which scripts do not expect.
string TimeLine(const string& label, double time) {
  return fmt::format("{}: {:.4f} ms.", label, time);
}

void LogLayerTimes(const Benchmark& benchmark) {
  LOG(INFO) << "Average time per layer: ";
  for (const StepTime& step : benchmark.times.steps) {
    LOG(INFO) << TimeLine(fmt::format("{:>10}\tforward", ForTerminal(step.name)),
                          step.forward.mean);
    LOG_IF(INFO, benchmark.has_backward)
        << TimeLine(fmt::format("{:>10}\tbackward", ForTerminal(step.name)), step.backward.mean);
  }
}

}  // namespace

void PrintBenchmark(const Benchmark& benchmark) {
  PrintSteps(benchmark);
  if (LogsCaffeLines()) {
    LogLayerTimes(benchmark);
  }
  const double forward = MeanPass(benchmark, &StepTime::forward);
  const double backward = MeanPass(benchmark, &StepTime::backward);
  PrintAndLog(TimeLine("Average Forward pass", forward));
  if (benchmark.has_backward) {
    PrintAndLog(TimeLine("Average Backward pass", backward));
    PrintAndLog(TimeLine("Average Forward-Backward", forward + backward));
  }
  if (benchmark.has_backward && !benchmark.whole_steps.empty()) {
    PrintAndLog(
        TimeLine("Average Step with update", TotalTime(benchmark) / benchmark.whole_steps.size()));
  }
  PrintAndLog(TimeLine("Total Time", TotalTime(benchmark)));
}

Json BenchmarkJson(const Benchmark& benchmark) {
  Json steps = Json::array();
  for (const StepTime& step : benchmark.times.steps) {
    steps.push_back({{"name", step.name},
                     {"forward_ms", step.forward.mean},
                     {"backward_ms", step.backward.mean},
                     {"flops", step.flops},
                     {"gflops", ForwardGflops(step)},
                     {"memory_bytes", step.forward.bytes_after},
                     {"kernels", step.forward.kernels},
                     {"backward_kernels", step.backward.kernels}});
    if (!step.op.empty()) {
      steps.back()["op"] = step.op;
    }
  }
  const double forward = MeanPass(benchmark, &StepTime::forward);
  const double backward = MeanPass(benchmark, &StepTime::backward);
  return {{"step_ms", MedianTime(WholeSteps(benchmark))},
          {"forward_ms", forward},
          {"backward_ms", backward},
          {"forward_backward_ms", forward + backward},
          {"total_ms", TotalTime(benchmark)},
          {"iterations", WholeSteps(benchmark).size()},
          {"threads", ThreadCount()},
          {"peak_memory_bytes", benchmark.times.peak_bytes},
          {"steps", steps}};
}

Json TraceJson(const Benchmark& benchmark) {
  Json events = Json::array();
  const auto add = [&](const string& name, const char* pass, const StepRun& run) {
    const double start = run.start * 1000;  // In microseconds.
    const double length = run.time * 1000;
    events.push_back({{"name", name},
                      {"cat", pass},
                      {"ph", "X"},
                      {"ts", start},
                      {"dur", length},
                      {"pid", 1},
                      {"tid", 1},
                      {"args", {{"kernels", KernelsOf(run)}}}});
    events.push_back({{"name", "memory"},
                      {"ph", "C"},
                      {"ts", start + length},
                      {"pid", 1},
                      {"args", {{"bytes", run.bytes_after}}}});
  };
  const vector<StepTime>& steps = benchmark.times.steps;
  for (const StepTime& step : steps) {
    add(step.name, "forward", step.forward);
  }
  for (auto step = steps.rbegin(); benchmark.has_backward && step != steps.rend(); ++step) {
    add(step->name + " (backward)", "backward", step->backward);
  }
  return {{"traceEvents", events}, {"displayTimeUnit", "ms"}};
}

}  // namespace caffe
