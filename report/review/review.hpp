// Running a snapshot over its test data, to see what it gets wrong.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "report/review/classifier.hpp"
#include "report/review/detector.hpp"
#include "report/review/segmenter.hpp"

namespace caffe {

using Review = std::variant<ClassifierReview, SegmenterReview, DetectorReview>;

struct ReviewedSnapshot {
  int classes() const;

  std::string weights;  // The file's name.
  Review review;
  std::vector<std::string> class_names;
};

// Whether the net has a classification metric or a detection metric.
bool CanBeReviewed(const NetParameter& test_net);

// `run` must be of such a net. The class names are those stored in `weights`, if any.
ReviewedSnapshot ReviewSnapshot(const NetParameter& test_net, const SolverParameter& solver,
                                const std::string& weights, TestRun* run);

}  // namespace caffe
