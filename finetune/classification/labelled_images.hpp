// The ways in which people say what class each image is of.
#pragma once

#include <string>
#include <vector>

#include "finetune/layouts/parts.hpp"

namespace caffe {

struct LabelledImage {
  std::string name;  // Its path as the data gives it.
  std::string path;  // The whole path.
  std::string class_name;
  std::string place;  // Of its label, for messages: its folder, or its line of a list.
  Part part;
};

struct LabelledImages {
  std::vector<LabelledImage> training;
  std::vector<LabelledImage> validation;  // Empty if the data has no such set.
};

// Whether `path` is a list, or a folder with sub-folders or a list in it.
bool MayHaveLabelledImages(const std::string& data);

// From a list, a folder of classes, or a folder with lists. No image is there twice. Throws on a
// class with no images.
LabelledImages ReadLabelledImages(const std::string& data);

}  // namespace caffe
