// What a detector gets wrong.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernels/detection/box.hpp"
#include "report/review/test_run.hpp"

namespace caffe {

// A detection with a lower score is not shown, and finds no object.
constexpr float kLeastShownScore = 0.5;
// The intersection over union at which one finds an object of its class.
constexpr float kLeastOverlap = 0.5;

struct ReviewedBox {
  enum Verdict { kMatched, kUnmatched, kDifficult };

  Box box;  // In fractions of the image.
  int label;
  float score;  // Of a detection.
  Verdict verdict;
};

struct PoorDetections {
  ShownItem shown;
  std::vector<ReviewedBox> objects;
  std::vector<ReviewedBox> detections;  // The best first.
  double badness = 0;                   // The objects that are missed, and the false alarms.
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

// The layers that hold detections to objects, as DetectionEvaluate does.
std::vector<const LayerParameter*> DetectionMetricsOf(const NetParameter& net);

// `judges` are those, and there is at least one. The boxes are those of the first.
DetectorReview ReviewDetector(const std::vector<const LayerParameter*>& judges,
                              const std::string& ap_version, TestRun* run);

}  // namespace caffe
