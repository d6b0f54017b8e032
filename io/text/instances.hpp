// COCO's file of instances, which has the objects of a whole set of images.
#pragma once

#include <string>
#include <vector>

#include "io/annotations.hpp"

namespace caffe {

struct AnnotatedImage {
  std::string path;
  Annotations annotations;  // A crowd is an object that is difficult.
};

struct Instances {
  // By label. Labels count the categories from 0, in the order of their ids.
  std::vector<std::string> class_names;
  std::vector<AnnotatedImage> images;
};

// Each path is a `file_name`, as the file has it. Errors name the file.
Instances ReadInstances(const std::string& path);

// What such a file holds. Its categories have the ids 1, 2 and so on.
std::string InstancesAsJson(const Instances& instances);

}  // namespace caffe
