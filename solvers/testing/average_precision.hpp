#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace caffe {

// Throws unless `version` names a known way to compute average precision.
void CheckApVersion(const std::string& version);

// Accumulates the output of a DetectionEvaluate layer over a test's batches.
class DetectionAccumulator {
 public:
  // `rows` is the layer's output, flattened, with 5 values per row.
  void Add(const std::vector<double>& rows);
  bool empty() const { return classes_.empty(); }

  // The average precision of each class that the rows give an object count for; 0 if that count is
  // 0. "11point" averages the interpolated precision (the highest at that recall or above) at
  // recall 0, 0.1, ..., 1. "MaxIntegral" integrates the interpolated precision over recall, and
  // "Integral" integrates the raw precision.
  //
  // Rows from a layer with `coco` give COCO's metric, whatever the version: the interpolated
  // precision at recall 0, 0.01, ..., 1, averaged over the layer's IoU thresholds. A class with no
  // objects is then left out, unless no class has any.
  std::map<int, double> AveragePrecisions(const std::string& version) const;

 private:
  // A detection. The true-positive and false-positive flags have one bit per IoU threshold.
  struct Verdict {
    double score;
    uint32_t hit;
    uint32_t false_alarm;
  };

  // The precision at each true positive, by descending score. Recall rises only at those points.
  std::vector<double> PrecisionAtTruePositives(int label, int threshold) const;

  std::map<int, double> classes_;  // The number of ground-truth objects, by class.
  std::map<int, std::vector<Verdict>> detections_;
  int coco_thresholds_ = 0;
};

}  // namespace caffe
