// From a segmenter's scores to the class of each pixel of an image.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/predict/predictions.hpp"

namespace caffe {

// The label of a pixel that was cropped away before the net saw it.
constexpr int32_t kUnseen = -1;

struct PredictedMask {
  int height;
  int width;
  std::vector<int32_t> labels;  // Row by row.
};

// The best class at each pixel of an item's image, once the scores are resized to it. For an array
// it has the size of the scores. Throws if one is NaN.
PredictedMask MaskOf(const Prediction& scores, const PredictedBatch& batch, int64_t item);

struct ClassShare {
  int64_t index;
  int64_t pixels;
  double share;  // The fraction of the mask's pixels.
};

// Of the classes that occur, the largest first.
std::vector<ClassShare> SharesIn(const PredictedMask& mask, int64_t classes);

// A PNG has a palette, whose indices are the classes, and 255 for kUnseen. With more classes than
// that allows, or in another format, the file has only their colours.
std::string EncodePredictedMask(const PredictedMask& mask, int64_t classes,
                                const std::string& format);

}  // namespace caffe
