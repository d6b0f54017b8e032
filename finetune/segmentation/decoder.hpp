#pragma once

#include "finetune/task.hpp"

namespace caffe::segmentation {

// A light U-Net. From the backbone's coarsest map, each step enlarges what it has, adds the next
// finer map and convolves the sum. Where the backbone has no fine maps, as a transformer has none,
// a few convolutions of the image stand in. The output, "scores", is (N, classes, H, W).
Head DecoderOn(const Backbone& backbone, int classes);

}  // namespace caffe::segmentation
