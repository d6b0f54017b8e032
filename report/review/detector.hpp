// What a detector gets wrong.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernels/detection/box.hpp"
#include "report/review/test_run.hpp"

namespace caffe {

// A detection with a lower score is not shown, and is not matched to an object.
constexpr float kMinShownScore = 0.5;
// The minimum IoU for a detection to match an object of its class.
constexpr float kMinIou = 0.5;

struct ReviewedBox {
  enum Verdict { kMatched, kUnmatched, kDifficult };

  Box box;  // Normalised to the image size.
  int label;
  float score;  // Of a detection.
  Verdict verdict;
};

struct PoorDetections {
  ShownItem shown;
  std::vector<ReviewedBox> objects;
  std::vector<ReviewedBox> detections;  // The best first.
  double badness = 0;                   // The number of missed objects plus false positives.
};

struct AveragePrecisions {
  std::string output;
  std::map<int, double> by_class;
};

struct DetectorReview {
  int classes = 0;
  int64_t images = 0;
  std::map<int, int64_t> objects;  // By class, without the difficult ones.
  std::vector<AveragePrecisions> metrics;
  std::vector<PoorDetections> worst;  // The worst first.
};

// The layers that compare detections with the ground truth, as DetectionEvaluate does.
std::vector<const LayerParameter*> DetectionMetricsOf(const NetParameter& net);

// `judges` is DetectionMetricsOf(net), and must not be empty. The boxes come from the first.
DetectorReview ReviewDetector(const std::vector<const LayerParameter*>& judges,
                              const std::string& ap_version, TestRun* run);

}  // namespace caffe
