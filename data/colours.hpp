// Changes to an image's colours, in place. A gray one has no saturation or hue to change.
#pragma once

#include "base/random.hpp"
#include "io/image.hpp"

namespace caffe {

// Each value becomes value * factor + shift, within 0 to 255.
void ScaleAndShiftPixels(float factor, float shift, Image* image);

// Multiplies the HSV saturation, and rotates the hue by `sextants` x 60 degrees.
void AdjustSaturationAndHue(float saturation, float sextants, Image* image);

// How far each property may move: see ColorJitterParameter.
struct Jitter {
  float brightness;
  float contrast;
  float saturation;
  float hue;
};

// As torchvision's ColorJitter: contrast and saturation blend with the image's gray.
void JitterColours(const Jitter& jitter, Random* random, Image* image);

}  // namespace caffe
