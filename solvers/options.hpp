// Checking a solver's options. Errors name the file, the line and the values.
#pragma once

#include "kernels/update.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Those that every solver has. As in Caffe, `lr_policy` may be left out until a step is taken.
void CheckSolverOptions(const SolverParameter& solver);

// Those that depend on the update rule.
void CheckRuleOptions(const SolverParameter& solver, kernels::UpdateRule rule);

// Checks what only AdamW needs, and gives it its usual momentum if there is none.
SolverParameter OptionsOfAdamW(SolverParameter solver);

}  // namespace caffe
