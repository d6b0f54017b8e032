// A backbone from any net of images, found from its wiring and its shapes.
#pragma once

#include "models/cutting/survey.hpp"
#include "models/pretrained.hpp"

namespace caffe {

// `net` has Input layers, no rules, and its weights inside. The backbone's `levels` are left empty.
Backbone CutBackbone(const NetParameter& net, int size, Features features);

}  // namespace caffe
