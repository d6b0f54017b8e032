// What a `distort_param` does to an image's colours.
#pragma once

#include "base/random.hpp"
#include "io/image.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Throws on options out of range.
void CheckDistortion(const DistortionParameter& param);

// Changes brightness; then saturation and hue, with contrast before or after them; then the channel
// order. For a gray image, only brightness and contrast change.
void Distort(const DistortionParameter& param, Random* random, Image* image);

}  // namespace caffe
