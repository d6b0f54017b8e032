// The text files that go with YOLO's and VOC's annotations: lists of classes, and of images.
#pragma once

#include <string>
#include <vector>

#include "finetune/detection/formats.hpp"

namespace caffe::detection {

// From the classes.txt, obj.names or the like that is nearest to the root. Does nothing without
// one.
void TakeClassList(const DataFolder& folder, FoundBoxes* boxes);

// Assigns a split from train.txt, val.txt and the like to each image whose folder does not imply
// one. If there is a training list, images in no list are left out. Throws on a line that matches
// no image, or two.
void TakeImageLists(const DataFolder& folder, FoundBoxes* boxes);

// `images` are relative to the root.
void WarnOfUnannotated(const DataFolder& folder, const std::vector<Path>& images);

}  // namespace caffe::detection
