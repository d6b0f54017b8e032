// Extracting a backbone from any image net, using only its graph and its shapes.
#pragma once

#include "models/cutting/survey.hpp"
#include "models/pretrained.hpp"

namespace caffe {

// `net` has Input layers and no include or exclude rules, and includes its weights. The backbone's
// `levels` are left empty.
Backbone CutBackbone(const NetParameter& net, int size, Features features);

}  // namespace caffe
