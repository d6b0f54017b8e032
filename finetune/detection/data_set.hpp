// Images with boxes, from any format, checked and ready to train on.
#pragma once

#include <string>

#include "io/text/instances.hpp"

namespace caffe::detection {

// Both splits have the same classes. Their paths are absolute, and each image has its true size,
// with its boxes inside it.
struct BoxDataSet {
  Instances training;
  Instances validation;
};

// `path` is a folder, COCO's JSON file, or YOLO's YAML file.
bool IsBoxDataSet(const std::string& path);

// Decodes every image. Throws on data that cannot be trained on, and names the files. Warns about
// anything that it corrects or leaves out.
BoxDataSet ReadBoxDataSet(const std::string& path);

}  // namespace caffe::detection
