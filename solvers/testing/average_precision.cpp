#include "solvers/testing/average_precision.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/check.hpp"

namespace caffe {
namespace {

// The best of each precision and those after it.
std::vector<double> Envelope(std::vector<double> precisions) {
  std::partial_sum(precisions.rbegin(), precisions.rend(), precisions.rbegin(),
                   [](double a, double b) { return std::max(a, b); });
  return precisions;
}

double CocoAveragePrecision(const std::vector<double>& precisions, double objects) {
  const std::vector<double> best = Envelope(precisions);
  double sum = 0;
  size_t hit = 0;
  for (int hundredths = 0; hundredths <= 100; ++hundredths) {
    // The product is rounded as in COCO's own evaluation, where 7 of 20 fall short of 0.35.
    while (hit < best.size() && static_cast<double>(hit + 1) / objects < hundredths * 0.01) {
      ++hit;
    }
    sum += hit < best.size() ? best[hit] : 0;
  }
  return sum / 101;
}

double AveragePrecision(std::vector<double> precisions, double objects,
                        const std::string& version) {
  if (version != "Integral") {
    precisions = Envelope(std::move(precisions));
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

void DetectionAccumulator::Add(const std::vector<double>& rows) {
  constexpr double kMostThresholds = 16;
  const auto bits = [](double flags) {
    return flags >= 1 && flags <= UINT16_MAX ? static_cast<uint32_t>(flags) : flags != 0 ? 1U : 0U;
  };
  for (size_t i = 0; i + 5 <= rows.size(); i += 5) {
    const double* const row = &rows[i];
    DOPPIO_REQUIRE(std::abs(row[1]) <= INT_MAX && !std::isnan(row[2]),
                   "a detection to be counted has the class {} and the score {}.", row[1], row[2]);
    const auto label = static_cast<int>(row[1]);
    if (row[0] == -1) {
      classes_[label] += row[2];
      coco_thresholds_ = row[3] >= 1 && row[3] <= kMostThresholds ? static_cast<int>(row[3]) : 0;
    } else if (row[3] != 0 || row[4] != 0) {
      detections_[label].push_back({row[2], bits(row[3]), bits(row[4])});
    }
  }
}

std::map<int, double> DetectionAccumulator::AveragePrecisions(const std::string& version) const {
  CheckApVersion(version);
  std::map<int, double> by_class;
  for (const auto& [label, objects] : classes_) {
    for (int threshold = 0; threshold < coco_thresholds_ && objects > 0; ++threshold) {
      by_class[label] += CocoAveragePrecision(PrecisionAtTruePositives(label, threshold), objects) /
                         coco_thresholds_;
    }
  }
  if (!by_class.empty()) {
    return by_class;
  }
  for (const auto& [label, objects] : classes_) {
    by_class[label] =
        objects > 0 ? AveragePrecision(PrecisionAtTruePositives(label, 0), objects, version) : 0;
  }
  return by_class;
}

std::vector<double> DetectionAccumulator::PrecisionAtTruePositives(int label, int threshold) const {
  const auto found = detections_.find(label);
  if (found == detections_.end()) {
    return {};
  }
  std::vector<Verdict> verdicts = found->second;
  std::stable_sort(verdicts.begin(), verdicts.end(),
                   [](const Verdict& a, const Verdict& b) { return a.score > b.score; });
  const uint32_t bit = 1U << threshold;
  std::vector<double> precisions;
  double false_alarms = 0;
  for (const Verdict& verdict : verdicts) {
    if ((verdict.hit & bit) != 0) {
      const auto hits = static_cast<double>(precisions.size() + 1);
      precisions.push_back(hits / (hits + false_alarms));
    } else if ((verdict.false_alarm & bit) != 0) {
      ++false_alarms;
    }
  }
  return precisions;
}

}  // namespace caffe
