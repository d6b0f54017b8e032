// Finds the unsupported parts of a definition, without building a layer.
#pragma once

#include "framework/caffe.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// A message, with its location, for each unknown layer type and unimplemented option. Layers with
// the same problem share one message.
template <typename Dtype>
vector<string> UnsupportedParts(const NetParameter& net);

// Throws one Error with all of `problems`, if there are any.
void RequireNoProblems(const vector<string>& problems);

}  // namespace caffe
