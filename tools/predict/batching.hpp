// Whether images can share a forward pass.
#pragma once

#include <cstdint>

#include "proto/caffe.pb.h"

namespace caffe {

// True only if every layer is known to process the items of a batch independently, and to draw no
// random numbers. A Reshape that merely restates `declared_batch` is changed to take any batch
// size.
bool PrepareForBatches(int64_t declared_batch, NetParameter* net);

}  // namespace caffe
