// Changes that commands make to a definition before they run it.
#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// With Silence in the place of HDF5Output, and no files of detections: running it writes nothing.
NetParameter WithoutWriters(NetParameter net);

// With an Input layer in the place of its first data layer of images, and without the layers that
// need any other data, such as a loss. As it is, if it has an Input layer or no such data layer.
// `net` has only the layers that its state chooses.
NetParameter AsDeployNet(NetParameter net);

}  // namespace caffe
