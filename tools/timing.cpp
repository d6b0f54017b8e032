#include "tools/timing.hpp"

#include <chrono>

#include <fmt/format.h>

#include "kernels/kernel_log.hpp"

namespace caffe {
namespace {

// The first run fills the weights, the second prepares them, and the third settles the arena.
constexpr TimeBudget kWarmUp = {3, 0.05};

// Counts the work that is queued on the thread's GPU.
class Stopwatch {
 public:
  double Milliseconds() const {
    if (Device* const gpu = Caffe::device()) {
      gpu->Wait();
    }
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

vector<double> Repeat(TimeBudget budget, const std::function<void()>& run) {
  vector<double> times;
  double total = 0;
  while (static_cast<int>(times.size()) < budget.runs || total < budget.seconds * 1000) {
    const Stopwatch watch;
    run();
    total += times.emplace_back(watch.Milliseconds());
  }
  return times;
}

void DropGradients(const Net<float>& net, const Step& step) {
  for (int layer = step.first; layer <= step.last; ++layer) {
    for (const auto& weight : net.layers()[layer]->blobs()) {
      weight->diff()->Clear();
    }
  }
}

// Calls after(run) for each step, once the run has its start and its time.
void RunPass(TimedWork work, Net<float>* net, vector<StepTime>* times,
             const std::function<void(StepRun&)>& after) {
  const Stopwatch watch;
  const auto clocked = [&](StepRun& run, const auto& action) {
    run.start = watch.Milliseconds();
    action();
    run.time = watch.Milliseconds() - run.start;
    after(run);
  };
  const vector<Step>& steps = net->steps();
  for (size_t i = 0; i < steps.size(); ++i) {
    clocked((*times)[i].forward, [&] { net->ForwardFromTo(steps[i].first, steps[i].last); });
  }
  if (work == TimedWork::kForward) {
    return;
  }
  net->ClearParamDiffs();
  for (int i = steps.size() - 1; i >= 0; --i) {
    clocked((*times)[i].backward, [&] { net->BackwardFromTo(steps[i].last, steps[i].first); });
    if (work == TimedWork::kBackwardDroppingGradients) {
      DropGradients(*net, steps[i]);
    }
  }
}

StepTime Untimed(const Net<float>& net, const Step& step) {
  const auto names = net.layer_names().begin();
  StepTime time = {fmt::format("{}", fmt::join(names + step.first, names + step.last + 1, "+"))};
  for (int layer = step.first; layer <= step.last; ++layer) {
    time.flops += net.layers()[layer]->Flops(net.bottom_vecs()[layer], net.top_vecs()[layer]);
  }
  return time;
}

}  // namespace

vector<double> TimeRuns(TimeBudget budget, const std::function<void()>& run) {
  Repeat(kWarmUp, run);
  return Repeat(budget, run);
}

PassTimes TimePasses(TimeBudget budget, TimedWork work, const Arena& arena, Net<float>* net) {
  PassTimes times;
  for (const Step& step : net->steps()) {
    times.steps.push_back(Untimed(*net, step));
  }
  Repeat(kWarmUp, [&] {
    kernels::KernelLog log;
    RunPass(work, net, &times.steps, [&](StepRun& run) { run.kernels = log.Take(); });
  });
  times.passes = Repeat(budget, [&] {
    RunPass(work, net, &times.steps, [&](StepRun& run) {
      run.mean += run.time;
      run.bytes_after = arena.bytes_in_use();
    });
  });
  for (StepTime& step : times.steps) {
    step.forward.mean /= times.passes.size();
    step.backward.mean /= times.passes.size();
  }
  times.peak_bytes = arena.peak_bytes();
  return times;
}

}  // namespace caffe
