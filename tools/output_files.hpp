// Keeping a command from writing over what it reads, or what the user made.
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

// If there is a file at `path`, copies it to PATH.~N~, with the first N that is free, and says so.
void KeepCopyOf(const std::string& path);

// Warns if one of the run's snapshots will replace the weights that it starts from.
void WarnOfOverwrittenWeights(const SolverParameter& solver);

}  // namespace caffe
