#pragma once

#include "exchange/strict/compose/target.hpp"
#include "framework/net.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

using StrictTarget = compose::Target;

// Throws on an extra type that is none of Doppio's, and names the nearest.
void RequireKnownTypes(const StrictTarget& target);

// Rewrites `definition` to use only the layers and fields of Caffe 1.0 and the target's extra
// types. The result includes the weights and metadata of `net`, which was built from `definition`.
// It has the layers of the net's state, and gives the same outputs at the declared input sizes. If
// any layers have no equivalent, throws and lists them all.
NetParameter ToStrictCaffe(const NetParameter& definition, const Net<float>& net,
                           const StrictTarget& target = {});

}  // namespace caffe
