// Caffe has four kinds of file that look alike, and a flag for each.
#pragma once

#include <string>

namespace caffe {

enum class FileRole { kNet, kSolver, kWeights, kSolverState };

// Throws, and names the right flag, if the file is plainly of another role. Whatever else is wrong
// with it is left for its reader to say.
void RequireRole(const std::string& path, FileRole wanted);

}  // namespace caffe
