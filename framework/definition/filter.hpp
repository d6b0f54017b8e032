#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Whether a net in `state` has the rule's phase, level and stages.
bool Meets(const NetState& state, const NetStateRule& rule);

// Whether the layer's include and exclude rules let it into a net in `state`.
bool IsIncluded(const LayerParameter& layer, const NetState& state);

// Without the layers that are not included in the net's state. Throws if a bottom is missing only
// because its maker is left out, and says which state would have it.
NetParameter FilterByState(NetParameter net);

// The stages that the layers' rules mention, sorted.
std::vector<std::string> StagesNamedIn(const NetParameter& net);

}  // namespace caffe
