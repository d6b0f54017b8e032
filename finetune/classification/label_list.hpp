// Text files with an image and the name of its class on each line.
#pragma once

#include <string>
#include <vector>

#include "finetune/classification/labelled_images.hpp"

namespace caffe {

// A CSV file with a header may have its columns in any order, and one titled "split".
std::vector<LabelledImage> ReadLabelList(const std::string& path);

// Whether the file assigns classes to images, at least some of which exist. It may still have
// errors.
bool IsLabelList(const std::string& path);

}  // namespace caffe
