// Pairing each image with its mask.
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

// A test split is left out, unless it has masks and there is no validation split. Lists such as
// train.txt, in the root or in Pascal VOC's ImageSets/Segmentation, select the images. Throws on an
// image with no mask or several, and on a mask that matches two images. Warns about masks with no
// image.
std::vector<Pair> PairUp(Layout layout);

}  // namespace caffe::segmentation
