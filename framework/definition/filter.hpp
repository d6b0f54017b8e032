#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Whether a net in `state` has the rule's phase, level and stages.
bool Meets(const NetState& state, const NetStateRule& rule);

// Whether the layer's include and exclude rules let it into a net in `state`.
bool IsIncluded(const LayerParameter& layer, const NetState& state);

// Removes the layers that the net's state excludes. If a bottom is missing only because its
// producer is excluded, throws an error that says which state would include it.
NetParameter FilterByState(NetParameter net);

// The stages that the layers' rules mention, sorted.
std::vector<std::string> StagesNamedIn(const NetParameter& net);

}  // namespace caffe
