#include "tools/predict/masks.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "io/images/mask.hpp"
#include "report/class_colours.hpp"

namespace caffe {
namespace {

// Where a pixel of the image lies among those of the scores, along one axis.
struct ScorePlace {
  bool is_seen;
  int64_t before;
  int64_t after;
  float weight;  // Of `after`.
};

// The image's `original` pixels were resized to `resized`, of which the net got `input` from
// `start` on, and gave `scored`.
std::vector<ScorePlace> ScorePlaces(int original, int resized, int start, int input,
                                    int64_t scored) {
  std::vector<ScorePlace> places;
  places.reserve(original);
  for (int i = 0; i < original; ++i) {
    const double share = ((i + 0.5) * resized / original - start) / input;
    const double at = std::clamp<double>(share * scored - 0.5, 0, scored - 1);
    const auto before = static_cast<int64_t>(at);
    places.push_back({share >= 0 && share <= 1, before, std::min(before + 1, scored - 1),
                      static_cast<float>(at - before)});
  }
  return places;
}

// `row` is (W, classes).
int32_t BestClassAt(const ScorePlace& column, const std::vector<float>& row, int64_t classes) {
  const float* const left = &row[column.before * classes];
  const float* const right = &row[column.after * classes];
  int32_t best = 0;
  float best_score = -HUGE_VALF;
  for (int32_t c = 0; c < classes; ++c) {
    if (const float score = left[c] + column.weight * (right[c] - left[c]); score > best_score) {
      best = c;
      best_score = score;
    }
  }
  return best;
}

}  // namespace

PredictedMask MaskOf(const Prediction& scores, const PredictedBatch& batch, int64_t item) {
  const Shape& shape = scores.value.shape();
  const std::vector<float> values =
      scores.value.Slice(0, item, 1).Permute({0, 2, 3, 1}).ToVector<float>();
  DOPPIO_REQUIRE(std::none_of(values.begin(), values.end(), [](float x) { return std::isnan(x); }),
                 "{}: a score in \"{}\" is NaN, so there is no best class. Check the input and the "
                 "weights. --output=FILE.npz writes the values as they are.",
                 batch.NameOf(item), scores.blob);
  const FrameSize own = {static_cast<int>(shape[2]), static_cast<int>(shape[3])};
  const Framing framing =
      batch.images.empty() ? Framing{own, own, own} : batch.images[item].framing;
  const auto [original, resized, input] = framing;
  const std::vector<ScorePlace> columns =
      ScorePlaces(original.width, resized.width, framing.left(), input.width, own.width);
  PredictedMask mask = {original.height, original.width, {}};
  mask.labels.reserve(static_cast<size_t>(mask.height) * mask.width);
  std::vector<float> blended(shape[3] * shape[1]);
  for (const ScorePlace& row :
       ScorePlaces(original.height, resized.height, framing.top(), input.height, own.height)) {
    const float* const above = &values[row.before * blended.size()];
    const float* const below = &values[row.after * blended.size()];
    for (size_t i = 0; i < blended.size(); ++i) {
      blended[i] = above[i] + row.weight * (below[i] - above[i]);
    }
    for (const ScorePlace& column : columns) {
      mask.labels.push_back(row.is_seen && column.is_seen ? BestClassAt(column, blended, shape[1])
                                                          : kUnseen);
    }
  }
  return mask;
}

std::vector<ClassShare> SharesIn(const PredictedMask& mask, int64_t classes) {
  std::vector<int64_t> pixels(classes);
  for (const int32_t label : mask.labels) {
    if (label != kUnseen) {
      ++pixels[label];
    }
  }
  std::vector<ClassShare> shares;
  for (int64_t label = 0; label < classes; ++label) {
    if (pixels[label] > 0) {
      shares.push_back({label, pixels[label], 1.0 * pixels[label] / mask.labels.size()});
    }
  }
  std::stable_sort(shares.begin(), shares.end(),
                   [](const ClassShare& a, const ClassShare& b) { return a.pixels > b.pixels; });
  return shares;
}

std::string EncodePredictedMask(const PredictedMask& mask, int64_t classes,
                                const std::string& format) {
  if (classes > UINT8_MAX || ImageFormatOf(format) != "png") {
    return EncodeImage(PaintLabels(mask.labels, mask.height, mask.width), format);
  }
  Mask indexed = {mask.height, mask.width, std::vector<uint32_t>(mask.labels.size())};
  std::transform(mask.labels.begin(), mask.labels.end(), indexed.values.begin(),
                 [](int32_t label) { return label == kUnseen ? UINT8_MAX : label; });
  for (int index = 0; index <= UINT8_MAX; ++index) {
    const auto [blue, green, red] = ColourInMask(index == UINT8_MAX ? kUnseen : index);
    indexed.palette.push_back(MaskColour(red, green, blue));
  }
  return EncodeMask(indexed);
}

}  // namespace caffe
