#pragma once

#include "finetune/task.hpp"

namespace caffe::detection {

// A feature pyramid on the backbone's feature maps, which predicts one box and a score for each
// class at each location. The test net outputs "mAP" and "mAP50", and the deploy net "detections".
Head DetectionHead(const Backbone& backbone, int classes);

}  // namespace caffe::detection
