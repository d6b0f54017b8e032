// Bounding box annotation formats. Each has a function that detects it in a folder, and a reader.
// The readers throw on a malformed annotation, and open no images.
#pragma once

#include <string>
#include <vector>

#include "finetune/detection/data_folder.hpp"
#include "finetune/layouts/parts.hpp"
#include "io/annotations.hpp"

namespace caffe::detection {

struct FoundImage {
  Path path;  // From the root of the data. The file may be missing.
  Part part;
  Annotations annotations;
};

struct FoundBoxes {
  std::vector<std::string> class_names;  // By label.
  // The file that lists the classes, or else the data's folder.
  std::string class_file;
  std::vector<FoundImage> images;
  bool in_fractions = false;  // Whether boxes are normalised to the image size, not in pixels.
};

bool HasCoco(const DataFolder& folder);
FoundBoxes ReadCoco(const DataFolder& folder);

bool HasVoc(const DataFolder& folder);
FoundBoxes ReadVoc(const DataFolder& folder);

bool HasYolo(const DataFolder& folder);
FoundBoxes ReadYolo(const DataFolder& folder);

}  // namespace caffe::detection
