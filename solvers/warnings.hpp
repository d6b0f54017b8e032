// Warnings of settings that Caffe runs, but that are rarely what was meant.
#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// For any run that takes a step. `has_loss` is whether the training net has one.
void WarnOfDoubtfulOptions(const SolverParameter& solver, bool has_loss);

// For a run to max_iter that starts at `iteration`.
void WarnOfEmptyRun(const SolverParameter& solver, int iteration);

}  // namespace caffe
