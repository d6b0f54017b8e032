// The folder that holds one run of fine-tuning.
#pragma once

#include <string>

#include "finetune/plan.hpp"

namespace caffe {

// Writes the plan's files, and creates the folder if needed. If a run of the same plan has already
// written them, they are kept, with any edits, so that the run can resume. Throws, with nothing
// written, if the folder has the results of another plan, or other files under those names.
void PrepareFolder(const std::string& name, const Plan& plan);

}  // namespace caffe
