// Caffe has four kinds of file that look alike, and a flag for each.
#pragma once

#include <string>

namespace caffe {

enum class FileRole { kNet, kSolver, kWeights, kSolverState };

// Throws, and names the right flag, if the file clearly has another role. Any other error is left
// for the file's reader to report.
void RequireRole(const std::string& path, FileRole wanted);

}  // namespace caffe
