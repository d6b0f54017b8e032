#pragma once

#include <string>

namespace caffe {

// Prints what each of the files in `paths`, which commas part, holds: a table, or with --json JSON.
void InspectWeights(const std::string& paths);

}  // namespace caffe
