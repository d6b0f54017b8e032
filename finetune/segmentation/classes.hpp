// Working out a data set's classes.
#pragma once

#include <string>
#include <vector>

#include "finetune/layouts/class_names.hpp"
#include "finetune/segmentation/mask_survey.hpp"
#include "proto/caffe.pb.h"

namespace caffe::segmentation {

// The label of pixels that have no class. All class labels are below it.
constexpr int kIgnoredLabel = 255;

struct Classes {
  std::vector<std::string> names;  // By label.
  // Only its mask_value and ignore_value are set.
  SegmentationDataParameter coding;
};

// Masks that store class numbers keep those numbers as labels. Other gray levels, and colours, are
// mapped by the class list, or else numbered in order. A value that looks like a mistake gets no
// class. `masks` has the path of each mask in the survey. Throws unless there are 2 to 255 classes
// and they match the list.
Classes ChooseClasses(const MaskSurvey& survey, const ClassList& list,
                      const std::vector<std::string>& masks);

}  // namespace caffe::segmentation
