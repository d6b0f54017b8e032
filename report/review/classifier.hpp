// What a classifier gets wrong.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "report/review/test_run.hpp"

namespace caffe {

struct ClassifierMistake {
  ShownItem shown;
  int actual;
  int predicted;
  double probability;  // Of the predicted class.
  double badness = 0;  // The negative log probability of the true class.
};

struct ClassifierReview {
  int classes = 0;
  // The number of items for each (actual, predicted) pair that occurred.
  std::map<std::pair<int, int>, int64_t> confusion;
  // The worst first.
  std::vector<ClassifierMistake> mistakes;
};

// `judge` is ClassificationMetricOf(definition). Throws unless each item has one label.
ClassifierReview ReviewClassifier(const NetParameter& definition, const LayerParameter& judge,
                                  TestRun* run);

}  // namespace caffe
