#include "tools/predict/predictions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <gflags/gflags.h>

#include "base/check.hpp"

DEFINE_int32(top_k, 5, "How many classes to show for each item");
DEFINE_double(threshold, 0.5, "The least score of a detection that is shown or drawn");

namespace caffe {
namespace {

// The columns of DetectionOutput's rows.
enum DetectionColumn { kImage, kClass, kScore, kLeft, kTop, kRight, kBottom, kDetectionColumns };

bool Outranks(const ScoredClass& a, const ScoredClass& b) { return a.score > b.score; }

Detection InImage(const Detection& box, bool in_pixels, const Framing& framing) {
  const auto x = [&](double value) {
    return std::clamp<double>(framing.OriginalX(value * (in_pixels ? 1 : framing.input.width)), 0,
                              framing.original.width);
  };
  const auto y = [&](double value) {
    return std::clamp<double>(framing.OriginalY(value * (in_pixels ? 1 : framing.input.height)), 0,
                              framing.original.height);
  };
  return {box.found, x(box.left), y(box.top), x(box.right), y(box.bottom)};
}

}  // namespace

std::string PredictedBatch::NameOf(int64_t item) const {
  const bool named = static_cast<int64_t>(images.size()) > item;
  return named ? images[item].file : fmt::format("item {}", item);
}

void CheckPredictionFlags() {
  DOPPIO_REQUIRE(FLAGS_top_k > 0, "--top_k is {}, but must be at least 1.", FLAGS_top_k);
  DOPPIO_REQUIRE(FLAGS_threshold >= 0 && FLAGS_threshold <= 1,
                 "--threshold is {}, but must be from 0 to 1.", FLAGS_threshold);
}

std::vector<ScoredClass> TopClasses(const Prediction& scores, const PredictedBatch& batch,
                                    int64_t item) {
  std::vector<ScoredClass> classes;
  for (const float score : scores.value.Slice(0, item, 1).ToVector<float>()) {
    DOPPIO_REQUIRE(
        !std::isnan(score),
        "{}: a score in \"{}\" is NaN, so there is no best class. Check the input and the "
        "weights. --output=FILE.npz writes the values as they are.",
        batch.NameOf(item), scores.blob);
    classes.push_back({static_cast<int64_t>(classes.size()), score});
  }
  std::stable_sort(classes.begin(), classes.end(), Outranks);
  classes.resize(std::min<size_t>(classes.size(), FLAGS_top_k));
  return classes;
}

std::vector<Detection> DetectionsIn(const Prediction& output, const PredictedBatch& batch,
                                    int64_t item) {
  const std::vector<float> values = output.value.ToVector<float>();
  std::vector<Detection> detections;
  for (size_t first = 0; first < values.size(); first += kDetectionColumns) {
    const float* const row = &values[first];
    const bool is_box =
        std::none_of(row, row + kDetectionColumns, [](float x) { return std::isnan(x); });
    if (!is_box || row[kImage] != item || row[kClass] < 0 || row[kScore] < FLAGS_threshold) {
      continue;
    }
    const Detection box = {{static_cast<int64_t>(row[kClass]), row[kScore]},
                           row[kLeft],
                           row[kTop],
                           row[kRight],
                           row[kBottom]};
    const bool stays = batch.images.empty() || output.kind == Prediction::kDecodedDetections;
    const bool in_pixels = output.kind == Prediction::kPixelDetections;
    detections.push_back(stays ? box : InImage(box, in_pixels, batch.images[item].framing));
  }
  std::stable_sort(
      detections.begin(), detections.end(),
      [](const Detection& a, const Detection& b) { return Outranks(a.found, b.found); });
  return detections;
}

Json ExactElements(const Tensor& value) {
  if (value.type() == ElementType::kUint64) {
    return value.ToVector<uint64_t>();
  }
  Json elements = Json::array();
  for (const int64_t element : value.ToVector<int64_t>()) {
    elements.push_back(value.type() == ElementType::kBool ? Json(element != 0) : Json(element));
  }
  return elements;
}

ValueSummary Summarize(const Tensor& value) {
  const std::vector<float> values = value.ToVector<float>();
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  return {*low, *high, std::accumulate(values.begin(), values.end(), 0.0) / values.size()};
}

}  // namespace caffe
