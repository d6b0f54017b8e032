// The text files that go with YOLO's and VOC's annotations: lists of classes, and of images.
#pragma once

#include <string>
#include <vector>

#include "finetune/detection/formats.hpp"

namespace caffe::detection {

// From the classes.txt, obj.names or the like that is nearest to the root. Does nothing without
// one.
void TakeClassList(const DataFolder& folder, FoundBoxes* boxes);

// Gives the images whose folders do not say what they are for the part that train.txt, val.txt and
// the like give them. If there is a list for training, those in no list are left out. Throws on a
// line that names no image, or fits two.
void TakeImageLists(const DataFolder& folder, FoundBoxes* boxes);

// `images` are relative to the root.
void WarnOfUnannotated(const DataFolder& folder, const std::vector<Path>& images);

}  // namespace caffe::detection
