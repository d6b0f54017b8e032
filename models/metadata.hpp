// The names of a model's classes, and how its images are prepared.
#pragma once

#include <string>
#include <vector>

#include "proto/caffe.pb.h"

namespace caffe {

// Replaces the net's class names and its preprocessing by those of the last file that has any.
void TakeStoredMetadata(const std::vector<std::string>& weight_files, NetParameter* net);

// The layers that its state chooses, with the files' class names, and one Preprocessing for each
// input of images that has any. The definition overrules the files.
NetParameter FilteredWithMetadata(NetParameter definition,
                                  const std::vector<std::string>& weight_files);

}  // namespace caffe
