// The values of a net's inputs, from arrays and pictures that a command line names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/tensor.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

struct FileInput {
  Tensor value;  // float32.
  // The file of each item of the batch; empty for an array.
  std::vector<std::string> pictures;
};

// Reads `entries`, each "BLOB=FILE", or "FILE" if the net has one input. Several pictures for one
// blob make a batch. Throws unless every input gets a value. `net` loses the layers that its state
// leaves out, and its Input layers take the values' shapes.
std::map<std::string, FileInput> ReadInputFiles(const std::vector<std::string>& entries,
                                                NetParameter* net);

}  // namespace caffe
