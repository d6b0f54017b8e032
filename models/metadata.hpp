// The names of a model's classes, and how its images are prepared.
#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Replaces the net's `class_name` and `preprocessing`, each with that of the last of the files that
// keeps any.
void TakeStoredMetadata(const std::vector<std::string>& weight_files, NetParameter* net);

// The layers that the definition's state chooses, with the stored class names, and a
// `preprocessing` for each input of images that has any. An Input layer's transform_param overrules
// the weights, and so does a data layer of this state. One of another state serves if they keep
// none.
NetParameter FilteredWithMetadata(NetParameter definition,
                                  const std::vector<std::string>& weight_files);

}  // namespace caffe
