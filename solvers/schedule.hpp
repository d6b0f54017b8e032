// The learning rate, as a function of the options and the iteration alone.
#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// Throws unless `lr_policy` is known and has the options that it needs.
void CheckSchedule(const SolverParameter& solver);

// How many times "step" or "multistep" has multiplied the rate by gamma; 0 for other policies.
int ScheduleStep(const SolverParameter& solver, int iteration);

// For "plateau", whose reductions depend on the loss, returns the rate before any reduction. Throws
// if the rate is not finite.
double LearningRate(const SolverParameter& solver, int iteration);
// The same, after "plateau" has reduced the rate `plateaus` times.
double LearningRate(const SolverParameter& solver, int iteration, int plateaus);

}  // namespace caffe
