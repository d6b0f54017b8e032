#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Returns `net` with only the layers that the final values of `blobs` depend on. Include and
// exclude rules are ignored, so filter the net by its state first. Throws if no layer produces one
// of the blobs.
NetParameter CutAt(NetParameter net, const std::vector<std::string>& blobs);

}  // namespace caffe
