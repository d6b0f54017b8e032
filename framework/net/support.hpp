// What a definition asks for and will not get, found without building a layer.
#pragma once

#include "framework/caffe.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// A message, with its place, for each unknown layer type and unimplemented option. Layers with
// the same trouble share one.
template <typename Dtype>
vector<string> UnsupportedParts(const NetParameter& net);

// Throws one Error with all of `problems`, if there are any.
void RequireNoProblems(const vector<string>& problems);

}  // namespace caffe
