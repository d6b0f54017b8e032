// The formats in which people keep boxes. For each there is a test of whether a folder has it, and
// a reader, which throws on an annotation that is faulty in itself and opens no image.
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
  std::string class_file;                // That lists them; or else the data's folder.
  std::vector<FoundImage> images;
  bool in_fractions = false;  // Of each image, rather than in its pixels.
};

bool HasCoco(const DataFolder& folder);
FoundBoxes ReadCoco(const DataFolder& folder);

bool HasVoc(const DataFolder& folder);
FoundBoxes ReadVoc(const DataFolder& folder);

bool HasYolo(const DataFolder& folder);
FoundBoxes ReadYolo(const DataFolder& folder);

}  // namespace caffe::detection
