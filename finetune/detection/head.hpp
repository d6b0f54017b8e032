#pragma once

#include "finetune/task.hpp"

namespace caffe::detection {

// A feature pyramid on the backbone's maps, and at each of its places one box and a score for each
// class. Tests give "mAP" and "mAP50", and the deployed net "detections".
Head DetectionHead(const Backbone& backbone, int classes);

}  // namespace caffe::detection
