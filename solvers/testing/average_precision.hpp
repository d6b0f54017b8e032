#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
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
  std::map<int, double> AveragePrecisions(const std::string& version) const;

 private:
  std::map<int, double> classes_;                                   // How many objects each has.
  std::map<int, std::vector<std::pair<double, bool>>> detections_;  // A score; whether it is a hit.
};

}  // namespace caffe
