// Giving each image its mask.
#pragma once

#include <string>
#include <vector>

#include "finetune/segmentation/layout.hpp"

namespace caffe::segmentation {

struct Pair {
  std::string image;
  std::string mask;
  bool is_held_out;  // For validation, by the data's own folders or lists.
};

// A part for testing is left out, unless it has masks and there is none for validation. Lists such
// as train.txt choose the images, in the root or in Pascal VOC's ImageSets/Segmentation. Throws on
// an image with no mask or with several, and on a mask of two images. Warns of masks with no image.
std::vector<Pair> PairUp(Layout layout);

}  // namespace caffe::segmentation
