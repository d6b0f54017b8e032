// Measuring a net, whole and step by step of its plan. All times are in milliseconds.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "framework/net.hpp"

namespace caffe {

// A measurement goes on until it has had both.
struct TimeBudget {
  int runs;
  double seconds;
};

// Means over the passes.
struct StepTime {
  std::string name;  // Its layers', joined with "+".
  double forward = 0;
  double backward = 0;
};

struct PassTimes {
  std::vector<StepTime> steps;
  std::vector<double> passes;  // Each as a whole.
};

// The time of each call of `run`, after a few that warm the caches and are not counted.
std::vector<double> TimeRuns(TimeBudget budget, const std::function<void()>& run);

// The same for passes through the net, with a clock on every step.
PassTimes TimePasses(TimeBudget budget, Net<float>::Passes passes, Net<float>* net);

}  // namespace caffe
