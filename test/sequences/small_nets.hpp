#pragma once

#include <string>

#include "base/random.hpp"

namespace caffe {

// The prototxt of a random net on the images "x", with layers in place, branches, views, shared
// weights, a user's layer, and perhaps a loss. It takes any batch size, and any height and width.
// A `smooth` net has no kink, at which a float's rounding would change a gradient.
std::string DrawSmallNet(Random* random, bool smooth);

}  // namespace caffe
