// Rectangles of a random area and shape, drawn as torchvision draws them.
#pragma once

#include "base/random.hpp"
#include "base/tensor.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

void CheckPatches(const RandomResizedCropParameter& param);
void CheckPatches(const RandomErasingParameter& param);

// A view of part of `image`, (C, H, W). If no drawn rectangle fits, the largest middle part that
// has an allowed shape.
Tensor RandomPart(const Tensor& image, const RandomResizedCropParameter& param, Random* random);

// Perhaps sets a part of `image` to zero.
void EraseAtRandom(const Tensor& image, const RandomErasingParameter& param, Random* random);

}  // namespace caffe
