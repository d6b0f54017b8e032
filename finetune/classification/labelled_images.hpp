// Reading classification data sets in their common layouts.
#pragma once

#include <string>
#include <vector>

#include "finetune/layouts/parts.hpp"

namespace caffe {

struct LabelledImage {
  std::string name;  // Its path as the data gives it.
  std::string path;  // The absolute path.
  std::string class_name;
  std::string place;  // Where its label came from, for messages: a folder, or a line of a list.
  Part part;
};

struct LabelledImages {
  std::vector<LabelledImage> training;
  std::vector<LabelledImage> validation;  // Empty if the data has no such set.
};

// Whether `path` is a list, or a folder with sub-folders or a list in it.
bool MayHaveLabelledImages(const std::string& data);

// Reads a list, a folder of class folders, or a folder with lists. No image appears twice in the
// result. Throws on a class with no images.
LabelledImages ReadLabelledImages(const std::string& data);

}  // namespace caffe
