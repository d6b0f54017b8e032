// The checks that run before the first training step or the first test batch.
#pragma once

#include "solvers/checks/job.hpp"

namespace caffe::checks {

// When a check runs. Combine them with |. The commands are stricter than the library, where a
// program may still feed the inputs and fill the weights.
enum Occasion : unsigned {
  kFirstStep = 1U << 0,
  kSolve = 1U << 1,
  kTrainCommand = 1U << 2,
  kTestCommand = 1U << 3,
  kOtherCommand = 1U << 4,    // Any other command that runs a net, such as predict or export.
  kChangedOptions = 1U << 5,  // The options changed after the first step. The job has no nets.
};

// Runs the checks in checks.cpp that apply to any of `occasions`. Throws the first problem that
// would make the result wrong. The root solver also logs the warnings.
void Check(const Job& job, unsigned occasions);

// Throws if the net is a classifier whose data labels a class differently from `learnt`, the class
// names that its weights were trained with.
void RequireSameLabelsAsWeights(const vector<string>& learnt, const NetView& net);

}  // namespace caffe::checks
