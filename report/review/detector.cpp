#include "report/review/detector.hpp"

#include <algorithm>
#include <utility>

#include "base/check.hpp"
#include "framework/layer_kinds.hpp"
#include "report/review/worst_items.hpp"
#include "solvers/testing/average_precision.hpp"

namespace caffe {
namespace {

constexpr size_t kKeptImages = 12;

using BoxesByImage = std::map<int64_t, std::vector<ReviewedBox>>;

// Rows of image, class, instance, xmin, ymin, xmax, ymax, difficult.
BoxesByImage ObjectsIn(const std::vector<float>& rows, int classes) {
  BoxesByImage objects;
  for (const float* row = rows.data(); row != rows.data() + rows.size(); row += 8) {
    if (row[0] >= 0 && row[1] >= 0 && row[1] < classes) {
      objects[static_cast<int64_t>(row[0])].push_back(
          {BoxAt(row + 3), static_cast<int>(row[1]), 0,
           row[7] != 0 ? ReviewedBox::kDifficult : ReviewedBox::kUnmatched});
    }
  }
  return objects;
}

// Rows of image, class, score, xmin, ymin, xmax, ymax.
BoxesByImage DetectionsIn(const std::vector<float>& rows, int classes) {
  BoxesByImage detections;
  for (const float* row = rows.data(); row != rows.data() + rows.size(); row += 7) {
    if (row[0] >= 0 && row[1] >= 0 && row[1] < classes && row[2] >= kMinShownScore) {
      detections[static_cast<int64_t>(row[0])].push_back({Clipped(BoxAt(row + 3), kWholeImageBox),
                                                          static_cast<int>(row[1]), row[2],
                                                          ReviewedBox::kUnmatched});
    }
  }
  return detections;
}

// From the best score down, each detection takes the free object that it overlaps most. Returns how
// many of both are left.
int64_t Match(std::vector<ReviewedBox>* objects, std::vector<ReviewedBox>* detections) {
  std::stable_sort(detections->begin(), detections->end(),
                   [](const ReviewedBox& a, const ReviewedBox& b) { return a.score > b.score; });
  for (ReviewedBox& detection : *detections) {
    const auto fit = [&](const ReviewedBox& object) {
      const bool is_free =
          object.label == detection.label && object.verdict != ReviewedBox::kMatched;
      return is_free ? Overlap(object.box, detection.box) : 0;
    };
    const auto best =
        std::max_element(objects->begin(), objects->end(),
                         [&](const auto& a, const auto& b) { return fit(a) < fit(b); });
    if (best != objects->end() && fit(*best) >= kMinIou) {
      if (best->verdict == ReviewedBox::kUnmatched) {
        best->verdict = ReviewedBox::kMatched;
      }
      detection.verdict = best->verdict;
    }
  }
  const auto unmatched = [](const std::vector<ReviewedBox>& boxes) {
    return std::count_if(boxes.begin(), boxes.end(), [](const ReviewedBox& each) {
      return each.verdict == ReviewedBox::kUnmatched;
    });
  };
  return unmatched(*objects) + unmatched(*detections);
}

}  // namespace

std::vector<const LayerParameter*> DetectionMetricsOf(const NetParameter& net) {
  std::vector<const LayerParameter*> judges;
  for (const LayerParameter& layer : net.layer()) {
    if (IsKind(layer, LayerKind::kDetectionMetric) && layer.bottom_size() == 2 &&
        layer.top_size() == 1) {
      judges.push_back(&layer);
    }
  }
  return judges;
}

DetectorReview ReviewDetector(const std::vector<const LayerParameter*>& judges,
                              const std::string& ap_version, TestRun* run) {
  const Net<float>& net = run->net();
  const LayerParameter& first = *judges[0];
  std::vector<std::string> blobs = {first.bottom(0), first.bottom(1)};
  for (const LayerParameter* judge : judges) {
    blobs.push_back(judge->top(0));
  }
  DetectorReview review;
  review.classes = static_cast<int>(first.detection_evaluate_param().num_classes());
  std::vector<DetectionAccumulator> tallies(judges.size());
  run->Run(blobs, [&](int64_t items) {
    for (size_t i = 0; i < judges.size(); ++i) {
      tallies[i].Add(net.tensor(judges[i]->top(0)).ToVector<double>());
    }
    BoxesByImage detections =
        DetectionsIn(net.tensor(first.bottom(0)).ToVector<float>(), review.classes);
    BoxesByImage objects = ObjectsIn(net.tensor(first.bottom(1)).ToVector<float>(), review.classes);
    for (int64_t item = 0; item < items; ++item, ++review.images) {
      for (const ReviewedBox& object : objects[item]) {
        review.objects[object.label] += object.verdict == ReviewedBox::kDifficult ? 0 : 1;
      }
      const auto poor_detections = [&] {
        return PoorDetections{run->Show(item), objects[item], detections[item]};
      };
      if (const int64_t mistakes = Match(&objects[item], &detections[item]); mistakes > 0) {
        KeepIfAmongWorst(static_cast<double>(mistakes), poor_detections, kKeptImages,
                         &review.worst);
      }
    }
  });
  DOPPIO_REQUIRE(!review.objects.empty(), "no image of the test has an object.");
  for (size_t i = 0; i < judges.size(); ++i) {
    review.metrics.push_back({judges[i]->top(0), tallies[i].AveragePrecisions(ap_version)});
  }
  return review;
}

}  // namespace caffe
