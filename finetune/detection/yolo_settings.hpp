// What YOLO's data.yaml says of a data set.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "finetune/detection/data_folder.hpp"
#include "finetune/layouts/parts.hpp"

namespace caffe::detection {

struct YoloSettings {
  // From the file that was given, or else the first that has `names`. Or none.
  explicit YoloSettings(const DataFolder& folder);

  // By `train`, `val` and `test`. For what they leave open, by the names of the image's folders.
  Part PartOf(const Path& image) const;

  std::string path;
  std::vector<std::string> class_names;
  // The folders that it names, and the images of the lists that it names. Relative to the root.
  std::map<Path, Part> parts;
  bool names_training = false;
  bool names_validation = false;
  bool has_keypoints = false;  // They follow each box.
};

}  // namespace caffe::detection
