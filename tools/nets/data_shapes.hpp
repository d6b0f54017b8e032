// Working out a net's shapes without its data.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/shape.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// What --shape gives. Throws if it names a blob that is not among `sources`.
std::map<std::string, Shape> ShapesOfFlag(const std::vector<std::string>& sources);

// Substitutes an Input layer for each layer with no bottoms whose tops --shape names, each data
// layer whose files are missing, and each fork's data layer. Shapes that are not given come from
// the layer's options; throws if those do not determine them. Other layers go through
// DropMissingFileOptions. `net` must be filtered by its state.
void ReplaceDataWithInputs(NetParameter* net);

// The same for a command that has no --shape: it neither warns nor mentions that flag.
NetParameter WithoutAbsentData(NetParameter net);

}  // namespace caffe
