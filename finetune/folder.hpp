// The folder that holds one run of fine-tuning.
#pragma once

#include <string>

#include "finetune/plan.hpp"

namespace caffe {

// Writes the plan's files, and makes the folder if need be. If a run of the same plan has written
// them, they stay as they are, with any edits, so that it can go on. Throws, with nothing written,
// if the folder has the results of another plan, or other files under those names.
void PrepareFolder(const std::string& name, const Plan& plan);

}  // namespace caffe
