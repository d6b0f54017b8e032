// The names of a model's classes, and how its images are prepared.
#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Sets the net's `class_name` and `preprocessing`, each from the last weight file that stores it.
void TakeStoredMetadata(const std::vector<std::string>& weight_files, NetParameter* net);

// Filters the definition by its state, and adds the stored class names and the `preprocessing` of
// each image input that has any. An Input layer's transform_param takes precedence over the weight
// files, and so does a data layer of this state. A data layer of another state is used if the files
// store no preprocessing.
NetParameter FilteredWithMetadata(NetParameter definition,
                                  const std::vector<std::string>& weight_files);

}  // namespace caffe
