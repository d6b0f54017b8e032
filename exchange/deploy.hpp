// A model's definition as the C and Python APIs hold it: the layers that inference runs.
#pragma once

#include <string>

#include "proto/caffe.pb.h"

namespace caffe {

// The layers of the TEST phase, without their rules, so that a net of either phase has them all.
NetParameter DeployLayersOf(NetParameter net);

// Writes a prototxt. Preprocessing with a mean image is left out, and stays in the .caffemodel.
void WriteDeployLayers(NetParameter layers, const std::string& path);

}  // namespace caffe
