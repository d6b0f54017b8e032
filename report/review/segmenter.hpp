// What a segmenter gets wrong.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "report/review/test_run.hpp"

namespace caffe {

// Pixel counts for one class.
struct ClassPixels {
  int64_t actual = 0;
  int64_t predicted = 0;
  int64_t both = 0;
};

struct PoorMask {
  ShownItem shown;
  // In the colours of the classes.
  Image actual;
  Image predicted;
  std::set<int32_t> labels;  // The classes in either mask.
  double badness = 0;        // The fraction of its pixels that are wrong.
};

struct SegmenterReview {
  int classes = 0;
  int64_t images = 0;
  std::vector<ClassPixels> pixels;  // By class, without those that are ignored.
  std::vector<PoorMask> worst;      // The worst first.
};

// Whether `judge` has scores of (N, classes, H, W), and a label for each of their pixels.
bool HasPixelLabels(const LayerParameter& judge, const Net<float>& net);

SegmenterReview ReviewSegmenter(const LayerParameter& judge, TestRun* run);

}  // namespace caffe
