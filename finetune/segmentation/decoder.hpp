#pragma once

#include "finetune/task.hpp"

namespace caffe::segmentation {

// A light U-Net decoder. From the backbone's coarsest feature map, each step upsamples, adds the
// next finer map and convolves the sum. If the backbone has no fine maps, as with a transformer, a
// few convolutions of the image replace them. The output, "scores", is (N, classes, H, W).
Head DecoderOn(const Backbone& backbone, int classes);

}  // namespace caffe::segmentation
