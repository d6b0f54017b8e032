#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// Whether a net in `state` has the rule's phase, level and stages.
bool Meets(const NetState& state, const NetStateRule& rule);

// Without the layers that their include and exclude rules leave out in the net's state.
NetParameter FilterByState(NetParameter net);

}  // namespace caffe
