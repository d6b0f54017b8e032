// Text files with an image and the name of its class on each line.
#pragma once

#include <string>

#include "finetune/classification/labelled_images.hpp"

namespace caffe {

// A CSV file with a header may have its columns in any order, and one titled "split". The images
// are looked for beside the list, and in its folders images/ and train/, or one named like the
// list.
LabelledImages ReadClassList(const std::string& path);

}  // namespace caffe
