#pragma once

#include <string>
#include <vector>

#include "io/weights/weights.hpp"

namespace caffe {

// Forks use the same field number for different things, so this reads only the fields common to
// all: the names, types and blobs of layers. No weight is held in memory twice.
std::vector<LayerWeights> ReadCaffemodel(const std::string& path);

NetParameter ReadCaffemodelMetadata(const std::string& path);

// Throws the Error for a solver's state that was given as weights.
[[noreturn]] void FailOnSolverState();

}  // namespace caffe
