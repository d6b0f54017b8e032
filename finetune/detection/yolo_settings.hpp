// What YOLO's data.yaml says of a data set.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "finetune/detection/data_folder.hpp"
#include "finetune/layouts/parts.hpp"

namespace caffe::detection {

struct YoloSettings {
  // Reads the YAML file that was given, or else the first one that has `names`. Empty without
  // either.
  explicit YoloSettings(const DataFolder& folder);

  // The image's split according to `train`, `val` and `test`, or else to the names of its folders.
  Part PartOf(const Path& image) const;

  std::string path;
  std::vector<std::string> class_names;
  // The folders that it names, and the images of the lists that it names. Relative to the root.
  std::map<Path, Part> parts;
  bool names_training = false;
  bool names_validation = false;
  bool has_keypoints = false;  // Keypoints follow each box.
};

}  // namespace caffe::detection
