#pragma once

#include "models/pretrained.hpp"

namespace caffe {

// AdamW's learning rate for a backbone, to one significant digit. A step moves each weight by about
// the rate, whatever its size, so the rate is a fraction of the typical weight magnitude. The
// fraction is largest for nets with BatchNorm, which compensates for changes, and smallest for
// transformers.
double BackboneRate(const Backbone& backbone);

}  // namespace caffe
