// What is checked before the first step of training, or the first batch of a test.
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
  kOtherCommand = 1U << 4,    // One that computes from a net, such as predict or export.
  kChangedOptions = 1U << 5,  // After the first step. The job has no nets.
};

// Runs the checks of the table in checks.cpp that are for any of these occasions. Throws the first
// problem that would make the result wrong, and on the root solver logs the warnings.
void Check(const Job& job, unsigned occasions);

// Throws if the net is a classifier, and its data gives one of the classes that its weights have
// `learnt` another label.
void RequireLabelsAsLearnt(const vector<string>& learnt, const NetView& net);

}  // namespace caffe::checks
