#include "solvers/testing/average_precision.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "base/check.hpp"

namespace caffe {
namespace {

// The precision at each hit, from the best score down. Recall grows only there.
std::vector<double> PrecisionAtHits(std::vector<std::pair<double, bool>> detections) {
  std::stable_sort(detections.begin(), detections.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<double> precisions;
  for (size_t i = 0; i < detections.size(); ++i) {
    if (detections[i].second) {
      precisions.push_back(static_cast<double>(precisions.size() + 1) / static_cast<double>(i + 1));
    }
  }
  return precisions;
}

double AveragePrecision(std::vector<double> precisions, double objects,
                        const std::string& version) {
  if (version != "Integral") {
    std::partial_sum(precisions.rbegin(), precisions.rend(), precisions.rbegin(),
                     [](double a, double b) { return std::max(a, b); });
  }
  if (version != "11point") {
    return std::accumulate(precisions.begin(), precisions.end(), 0.0) / objects;
  }
  double sum = 0;
  for (int tenths = 0; tenths <= 10; ++tenths) {
    const double hits = std::max(std::ceil(objects * tenths / 10), 1.0);
    sum += hits <= static_cast<double>(precisions.size()) ? precisions[std::lrint(hits) - 1] : 0;
  }
  return sum / 11;
}

}  // namespace

void CheckApVersion(const std::string& version) {
  DOPPIO_REQUIRE(version == "11point" || version == "MaxIntegral" || version == "Integral",
                 "ap_version is \"{}\", but must be \"11point\", \"MaxIntegral\" or \"Integral\".",
                 version);
}

void DetectionTally::Add(const std::vector<double>& rows) {
  for (size_t i = 0; i + 5 <= rows.size(); i += 5) {
    const double* const row = &rows[i];
    DOPPIO_REQUIRE(std::abs(row[1]) <= INT_MAX && !std::isnan(row[2]),
                   "a detection to be counted has the class {} and the score {}.", row[1], row[2]);
    const auto label = static_cast<int>(row[1]);
    if (row[0] == -1) {
      classes_[label] += row[2];
    } else if (row[3] != 0 || row[4] != 0) {
      detections_[label].emplace_back(row[2], row[3] != 0);
    }
  }
}

std::map<int, double> DetectionTally::AveragePrecisions(const std::string& version) const {
  CheckApVersion(version);
  std::map<int, double> by_class;
  for (const auto& [label, objects] : classes_) {
    const auto found = detections_.find(label);
    by_class[label] = objects > 0 && found != detections_.end()
                          ? AveragePrecision(PrecisionAtHits(found->second), objects, version)
                          : 0;
  }
  return by_class;
}

}  // namespace caffe
