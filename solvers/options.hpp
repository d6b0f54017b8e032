// Checking a solver's options. Errors name the file, the line and the values.
#pragma once

#include "kernels/update.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Checks the options common to all solvers. As in Caffe, `lr_policy` may be unset until the first
// step.
void CheckSolverOptions(const SolverParameter& solver);

// Checks the options that depend on the update rule.
void CheckRuleOptions(const SolverParameter& solver, kernels::UpdateRule rule);

// Checks the options specific to AdamW, and sets its default momentum if none is given.
SolverParameter OptionsOfAdamW(SolverParameter solver);

}  // namespace caffe
