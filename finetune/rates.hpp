#pragma once

#include "models/pretrained.hpp"

namespace caffe {

// AdamW's rate for a backbone's weights, to one digit. A step moves each weight by about the rate,
// whatever its size, so this is a share of their usual size: the largest share where BatchNorm
// makes up for changes, and the least for a transformer.
double BackboneRate(const Backbone& backbone);

}  // namespace caffe
