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

// Reads and checks every image and mask. Throws on data that cannot be trained on, and names the
// files. Warns about a class that is in no mask.
DataSet ReadDataSet(const std::string& folder);

}  // namespace caffe::segmentation
