#pragma once

#include <vector>

#include "io/text/lists.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

// In their order: for TEST the images that `validation_share` holds out, and for TRAIN the others.
// With a share of 0, all of them for either.
//
// Each class gives its share, rounded, but at least one image to each side if it has two; a lone
// image is trained on. Within a class, images are ranked by their path and `split_seed` alone, so
// adding one moves at most one other across. Throws if the phase is left with none.
std::vector<ListedImage> ImagesOfPhase(std::vector<ListedImage> images,
                                       const ImageDataParameter& param, Phase phase);

}  // namespace caffe
