#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// With only the layers that the last values of `blobs` depend on. Every layer counts, whatever its
// rules, so filter the net by its state first. Throws if no layer makes one of the blobs.
NetParameter CutAt(NetParameter net, const std::vector<std::string>& blobs);

}  // namespace caffe
