#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace caffe {

// Throws unless `version` names a way to take average precision.
void CheckApVersion(const std::string& version);

// What a DetectionEvaluate layer has said of a test's batches.
class DetectionTally {
 public:
  // The layer's rows of 5, end to end.
  void Add(const std::vector<double>& rows);
  bool empty() const { return classes_.empty(); }

  // For each class that the rows count objects of; 0 where that count is 0. "11point" averages the
  // best precision from each tenth of recall on, "MaxIntegral" integrates that best precision over
  // recall, and "Integral" the precision itself.
  //
  // Rows of a layer with `coco` give COCO's measure, whatever the version: the best precision from
  // each hundredth of recall on, as a mean over the layer's thresholds. A class with no objects is
  // then left out, unless no class has any.
  std::map<int, double> AveragePrecisions(const std::string& version) const;

 private:
  // The last two have a bit for each threshold.
  struct Verdict {
    double score;
    uint32_t hit;
    uint32_t false_alarm;
  };

  // The precision at each hit, from the best score down. Recall grows only there.
  std::vector<double> PrecisionAtHits(int label, int threshold) const;

  std::map<int, double> classes_;  // How many objects each has.
  std::map<int, std::vector<Verdict>> detections_;
  int coco_thresholds_ = 0;
};

}  // namespace caffe
