// Keeping a command from writing over what it reads.
#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Whether writing `output` would replace `input`, by whatever path or link, or a file in that
// folder.
bool Overwrites(const std::string& output, const std::string& input);

// Throws if it would replace any of these.
void RequireInputsSpared(const std::string& output, const std::vector<std::string>& inputs);

// Warns if one of the run's snapshots will replace the weights that it starts from.
void WarnOfOverwrittenWeights(const SolverParameter& solver);

}  // namespace caffe
