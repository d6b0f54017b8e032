// Timing a net, as a whole and for each step of its plan. All times are in milliseconds.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/arena.hpp"
#include "framework/net.hpp"

namespace caffe {

// A measurement continues until it has reached both minimums.
struct TimeBudget {
  int runs;
  double seconds;
};

// What one pass runs. The last uses as much memory as a solver that updates during backward.
enum class TimedWork { kForward, kBackward, kBackwardDroppingGradients };

// One step, in one direction.
struct StepRun {
  double mean = 0;
  std::vector<std::string> kernels;
  // In the last pass.
  double start = 0;
  double time = 0;
  size_t bytes_after = 0;  // Of the arena.
};

struct StepTime {
  std::string name;  // The names of its layers, joined with "+".
  std::string op;    // The operators of its Operator layers, joined likewise.
  double flops = 0;  // Forward.
  StepRun forward = {};
  StepRun backward = {};
};

struct PassTimes {
  std::vector<StepTime> steps;
  std::vector<double> passes;  // The total time of each pass.
  size_t peak_bytes = 0;       // Of the arena.
};

// The time of each call of `run`, after a few that warm the caches and are not counted.
std::vector<double> TimeRuns(TimeBudget budget, const std::function<void()>& run);

// The same for passes through a net that allocates from `arena`, timing every step too.
PassTimes TimePasses(TimeBudget budget, TimedWork work, const Arena& arena, Net<float>* net);

}  // namespace caffe
