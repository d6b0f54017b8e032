// What is checked of boxes in any format. Errors and warnings name the files.
#pragma once

#include "finetune/detection/formats.hpp"

namespace caffe::detection {

// Decodes each image, notes its size, and leaves its boxes in pixels, clipped to it. Throws on an
// image that is missing or damaged or not of the stated size, and on a box far outside its image.
void FitBoxesToImages(const Path& root, FoundBoxes* boxes);

// Throws on a class that has boxes only for validation. Warns of one that has none, or just one.
void CheckClasses(const FoundBoxes& boxes);

}  // namespace caffe::detection
