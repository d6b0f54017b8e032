// A model's metadata: the names of its classes, and its image preprocessing.
#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// The functions of models/metadata.hpp, applied to the files of --weights.
void TakeStoredMetadata(NetParameter* net);
NetParameter FilteredWithMetadata(NetParameter definition);

}  // namespace caffe
