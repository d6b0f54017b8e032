// What YOLO's data.yaml says of a data set.
#pragma once

#include <string>
#include <vector>

#include "finetune/detection/data_folder.hpp"

namespace caffe::detection {

struct YoloSettings {
  // From the file that was given, or else the first that has `names`. Or none.
  explicit YoloSettings(const DataFolder& folder);

  // By the folders of `val`, or else by the names of the image's own.
  Part PartOf(const Path& image) const;

  std::string path;
  std::vector<std::string> class_names;
  std::vector<std::string> validation_folders;
  bool has_keypoints = false;  // They follow each box.
};

}  // namespace caffe::detection
