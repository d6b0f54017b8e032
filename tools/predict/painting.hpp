// Results as images.
#pragma once

#include <vector>

#include "io/image.hpp"
#include "tools/predict/predictions.hpp"

namespace caffe {

// Outlines each box on a colour image, with its class and score. Earlier ones end up on top.
void DrawDetections(const std::vector<Detection>& detections, const Prediction& output,
                    Image* image);

// values: (1, C, H, W), with one channel or three, and a range for each.
Image PaintValues(const Tensor& values, const PixelCoding& coding);

// classes: (1, 1, H, W). Class 0 is black, and the others have their colours in DrawDetections.
Image PaintClasses(const Tensor& classes);

}  // namespace caffe
