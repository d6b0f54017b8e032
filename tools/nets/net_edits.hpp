// Changes that commands make to a definition before they run it.
#pragma once

#include "proto/caffe.pb.h"

namespace caffe {

// With Silence in the place of HDF5Output, and no files of detections: running it writes nothing.
NetParameter WithoutWriters(NetParameter net);

// As in models/deploy_net.hpp, with the shape that the data has, or else that its layer declares.
NetParameter AsDeployNet(NetParameter net);

}  // namespace caffe
