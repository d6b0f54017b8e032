#include "tools/timing.hpp"

#include <chrono>

#include <fmt/format.h>

namespace caffe {
namespace {

// The first run makes the kernels, and the second settles the arena.
constexpr TimeBudget kWarmUp = {2, 0.05};

template <typename Action>
double Milliseconds(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

vector<double> Repeat(TimeBudget budget, const std::function<void()>& run) {
  vector<double> times;
  double total = 0;
  while (static_cast<int>(times.size()) < budget.runs || total < budget.seconds * 1000) {
    total += times.emplace_back(Milliseconds(run));
  }
  return times;
}

// Adds to `sums`.
void RunPass(Net<float>::Passes passes, Net<float>* net, vector<StepTime>* sums) {
  const vector<Step>& steps = net->steps();
  for (size_t i = 0; i < steps.size(); ++i) {
    (*sums)[i].forward += Milliseconds([&] { net->ForwardFromTo(steps[i].first, steps[i].last); });
  }
  if (passes == Net<float>::kForwardOnly) {
    return;
  }
  net->ClearParamDiffs();
  for (int i = steps.size() - 1; i >= 0; --i) {
    (*sums)[i].backward +=
        Milliseconds([&] { net->BackwardFromTo(steps[i].last, steps[i].first); });
  }
}

}  // namespace

vector<double> TimeRuns(TimeBudget budget, const std::function<void()>& run) {
  Repeat(kWarmUp, run);
  return Repeat(budget, run);
}

PassTimes TimePasses(TimeBudget budget, Net<float>::Passes passes, Net<float>* net) {
  PassTimes times;
  const auto names = net->layer_names().begin();
  for (const Step& step : net->steps()) {
    times.steps.push_back(
        {fmt::format("{}", fmt::join(names + step.first, names + step.last + 1, "+"))});
  }
  vector<StepTime> uncounted = times.steps;
  Repeat(kWarmUp, [&] { RunPass(passes, net, &uncounted); });
  times.passes = Repeat(budget, [&] { RunPass(passes, net, &times.steps); });
  for (StepTime& step : times.steps) {
    step.forward /= times.passes.size();
    step.backward /= times.passes.size();
  }
  return times;
}

}  // namespace caffe
