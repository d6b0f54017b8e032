// What the frame of a repeated block shows besides its boxes.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "report/diagram.hpp"

namespace caffe {

// For each frame, the long prefix common to its boxes' names, which is shown once in its title.
std::vector<std::string> SharedPrefixes(const Diagram& diagram);

// A value that several boxes of a frame read from outside it enters at one point, and branches
// there. Otherwise Graphviz leads a block's shortcut around the frame. These are the points' names,
// by frame, box and top.
using EntryPoints = std::map<std::tuple<int, int, int>, std::string>;

EntryPoints EntryPointsOf(const Diagram& diagram);

}  // namespace caffe
