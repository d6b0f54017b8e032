#pragma once

#include <string>

#include "finetune/task.hpp"
#include "proto/caffe.pb.h"

namespace caffe::segmentation {

// The names of the lists, in TaskData.
constexpr char kTrainingList[] = "train.txt";
constexpr char kValidationList[] = "val.txt";

struct DataSet {
  TaskData data;
  // Only its mask_value and ignore_value are set.
  SegmentationDataParameter coding;
};

// Reads and checks every image and mask. Throws, with the files' names, on what cannot be trained
// on, and warns of a class that no mask has.
DataSet ReadDataSet(const std::string& folder);

}  // namespace caffe::segmentation
