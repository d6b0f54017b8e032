// The checks listed in checks.cpp. Each returns the problems of one kind, and how to fix them.
#pragma once

#include <utility>

#include "base/check.hpp"
#include "framework/definition/describe.hpp"
#include "solvers/checks/job.hpp"

namespace caffe::checks {

using Problems = vector<Error>;

// In solver_options.cpp.
Problems NoLength(const Job& job);
Problems RateOfZero(const Job& job);
Problems UnorderedSteps(const Job& job);
Problems OptionsWithNoEffect(const Job& job);
Problems NothingLeftToTrain(const Job& job);

// In layer_options.cpp. Caffe silently ignores an option in a block that the layer does not read.
Problems MisplacedOptions(const Job& job);

// In weights.cpp.
Problems UnmatchedWeightFiles(const Job& job);
Problems UntrainedTestLayers(const Job& job);
Problems NoGradients(const Job& job);
Problems MissingFillers(const Job& job);

// In data.cpp.
Problems NetsWithoutData(const Job& job);
Problems OtherSplitInTests(const Job& job);
Problems OtherPreprocessingInTests(const Job& job);
Problems ImagesSortedByClass(const Job& job);

// In labels.cpp.
Problems TooFewScores(const Job& job);
Problems OtherClassesInTests(const Job& job);
Problems OnlyOneClass(const Job& job);

template <typename... Args>
Error ProblemOf(const LayerView& layer, fmt::format_string<Args...> cause, Args&&... args) {
  return Error(fmt::format(cause, std::forward<Args>(args)...))
      .InLayer(layer.param.name(), Describe(layer.param));
}

// The training net, then the test nets.
inline vector<const NetView*> NetsOf(const Job& job) {
  vector<const NetView*> nets = {&job.train_net};
  for (const NetView& net : job.test_nets) {
    nets.push_back(&net);
  }
  return nets;
}

}  // namespace caffe::checks
