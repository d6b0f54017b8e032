#pragma once

#include <vector>

#include "io/text/lists.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Whether each image is for validation. Each class gives its share, rounded, but at least one image
// to each side if it has two; a lone image is trained on. Within a class, images are ranked by
// their path and the seed alone, so adding one moves at most one other across.
std::vector<bool> HeldOut(const std::vector<ListedImage>& images, double share, uint64_t seed);

// In their order: for TEST the images that `validation_share` holds out, and for TRAIN the others.
// With a share of 0, all of them for either. Throws if the phase is left with none.
std::vector<ListedImage> ImagesOfPhase(std::vector<ListedImage> images,
                                       const ImageDataParameter& param, Phase phase);

}  // namespace caffe
