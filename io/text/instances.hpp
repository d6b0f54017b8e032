// COCO's instances file, which annotates the objects of a whole set of images.
#pragma once

#include <string>
#include <vector>

#include "io/annotations.hpp"

namespace caffe {

struct AnnotatedImage {
  std::string path;
  Annotations annotations;  // Crowd annotations are marked as difficult.
};

struct Instances {
  // By label. Labels count the categories from 0, in the order of their ids.
  std::vector<std::string> class_names;
  std::vector<AnnotatedImage> images;
};

// Each path is a `file_name`, as the file has it. Errors name the file.
Instances ReadInstances(const std::string& path);

// The contents of a COCO instances file. The category ids are 1, 2 and so on.
std::string InstancesAsJson(const Instances& instances);

}  // namespace caffe
