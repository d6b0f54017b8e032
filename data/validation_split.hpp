#pragma once

#include <vector>

#include "io/text/lists.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// Returns, for each image, whether it is held out for validation. The split is stratified: each
// class holds out the fraction `share`, rounded. A class with two or more images has at least one
// on each side; a class with one image trains on it. Within a class, images are ranked only by
// their path and the seed, so adding an image moves at most one other to the other side.
std::vector<bool> HeldOut(const std::vector<ListedImage>& images, double share, uint64_t seed);

// For TEST, the images that `validation_share` holds out; for TRAIN, the others. Their order is
// kept. With a share of 0, both phases get all the images. Throws if the result is empty.
std::vector<ListedImage> ImagesOfPhase(std::vector<ListedImage> images,
                                       const ImageDataParameter& param, Phase phase);

}  // namespace caffe
