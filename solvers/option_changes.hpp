// Comparing two sets of a solver's options.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// The name of every option in the schema, with its values, or its default, as text.
std::vector<std::pair<std::string, std::string>> OptionsAsText(SolverParameter solver);

// Throws if the two differ in an option that is read only when the solver is constructed.
void RequireChangeable(const SolverParameter& before, const SolverParameter& after);

}  // namespace caffe
