// Files that a layer other than a data layer reads during setup, and that do not affect any shape.
#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// If such a file is absent, warns, and changes the layer so that it needs none. The layer then has
// the same shapes, but not the same results.
void DropMissingFileOptions(LayerParameter* layer);

}  // namespace caffe
