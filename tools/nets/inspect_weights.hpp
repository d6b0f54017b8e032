#pragma once

#include <string>

namespace caffe {

// Prints the contents of each file in the comma-separated `paths`: as a table, or JSON with --json.
void InspectWeights(const std::string& paths);

}  // namespace caffe
