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

// Puts an Input layer in the place of each layer with no bottoms whose tops --shape names, of each
// data layer that cannot find its files, and of a fork's data layer. Shapes that are not given come
// from the layer's options. Throws if they do not say. Other layers do without their absent files.
// `net` has only the layers that its state chooses.
void StandInForData(NetParameter* net);

// The same for a command that has no --shape: it neither warns nor mentions that flag.
NetParameter WithoutAbsentData(NetParameter net);

}  // namespace caffe
