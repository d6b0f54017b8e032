// Checks on bounding boxes from any format. Errors and warnings name the files.
#pragma once

#include "finetune/detection/formats.hpp"

namespace caffe::detection {

// Decodes each image, records its size, and converts its boxes to pixels, clipped to the image.
// Throws on an image that is missing, damaged or not of the stated size, and on a box far outside
// its image.
void FitBoxesToImages(const Path& root, FoundBoxes* boxes);

// Throws on a class that has boxes only for validation. Warns of one that has none, or just one.
void CheckClasses(const FoundBoxes& boxes);

}  // namespace caffe::detection
