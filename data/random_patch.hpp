// Rectangles of random area and aspect ratio, sampled as in torchvision.
#pragma once

#include "base/random.hpp"
#include "base/tensor.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

void CheckPatches(const RandomResizedCropParameter& param);
void CheckPatches(const RandomErasingParameter& param);

// A view of a random crop of `image`, (C, H, W). If no sampled rectangle fits, returns the largest
// centre crop with an allowed aspect ratio.
Tensor SampleResizedCrop(const Tensor& image, const RandomResizedCropParameter& param,
                         Random* random);

// With the probability in `param`, sets a random rectangle of `image` to zero.
void EraseAtRandom(const Tensor& image, const RandomErasingParameter& param, Random* random);

}  // namespace caffe
