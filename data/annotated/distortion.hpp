// What a `distort_param` does to an image's colours.
#pragma once

#include "base/random.hpp"
#include "io/image.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Throws on options out of range.
void CheckDistortion(const DistortionParameter& param);

// Brightness; then saturation and hue, with contrast before or after them; then the channels'
// order. A gray image has only brightness and contrast.
void Distort(const DistortionParameter& param, Random* random, Image* image);

}  // namespace caffe
