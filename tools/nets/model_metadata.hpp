// What a model says of its own use: the names of its classes, and how its images are prepared.
#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// Those of models/metadata.hpp, for the files of --weights.
void TakeStoredMetadata(NetParameter* net);
NetParameter FilteredWithMetadata(NetParameter definition);

}  // namespace caffe
