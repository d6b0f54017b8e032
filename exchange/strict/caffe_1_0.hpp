// What Caffe 1.0 can read.
#pragma once

#include <string>

#include "proto/caffe.pb.h"

namespace caffe::strict {

bool IsCaffeLayerType(const std::string& type);

// Removes the fields newer than Caffe 1.0 that do not affect results, such as a fork's choice of
// engine, and throws on any other newer field. A layer of a newer type keeps its own options.
void DropLaterFields(LayerParameter* layer);

}  // namespace caffe::strict
