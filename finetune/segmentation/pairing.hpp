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

// A part for testing is left out, unless it has masks and there is none for validation. Pascal
// VOC's lists in ImageSets/Segmentation choose the images, if they are there. Throws on images with
// no mask, or with several, and warns of masks with no image.
std::vector<Pair> PairUp(Layout layout);

}  // namespace caffe::segmentation
