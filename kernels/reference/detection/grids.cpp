#include <algorithm>
#include <cmath>
#include <utility>

#include "base/threads.hpp"
#include "kernels/detection/detections.hpp"
#include "kernels/reference/detection/box_coding.hpp"
#include "kernels/reference/detection/findings.hpp"
#include "kernels/reference/detection/suppression.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

float Logistic(float x) { return 1 / (1 + std::exp(-x)); }

// The channels of one anchor in one cell.
enum GridChannel { kGridX, kGridY, kGridWidth, kGridHeight, kObjectness, kFirstClassScore };

// The most likely of `count` classes, and its probability.
std::pair<int64_t, float> LikeliestClass(const float* logits, int64_t count, bool softmax) {
  const float* const best = std::max_element(logits, logits + count);
  if (!softmax) {
    return {best - logits, Logistic(*best)};
  }
  float sum = 0;
  for (int64_t label = 0; label < count; ++label) {
    sum += std::exp(logits[label] - *best);
  }
  return {best - logits, 1 / sum};
}

// cells: (H, W, A (5 + C)), of one image. Adds the boxes that score enough. A box's other classes
// need no entry, as its best one would suppress them.
void AddGuesses(const Tensor& cells, const std::vector<GridAnchor>& anchors, const GridRules& rules,
                std::vector<Finding>* guesses) {
  const auto rows = static_cast<float>(cells.size(0));
  const auto columns = static_cast<float>(cells.size(1));
  const int64_t channels = cells.size(2) / static_cast<int64_t>(anchors.size());
  const float* next = cells.data<float>();
  for (int64_t row = 0; row < cells.size(0); ++row) {
    for (int64_t column = 0; column < cells.size(1); ++column) {
      for (const GridAnchor& anchor : anchors) {
        const float* const x = std::exchange(next, next + channels);
        const float objectness = Logistic(x[kObjectness]);
        if (objectness <= rules.least_score) {
          continue;
        }
        const auto [label, probability] =
            LikeliestClass(x + kFirstClassScore, channels - kFirstClassScore, rules.softmax);
        if (objectness * probability > rules.least_score) {
          const Box box = BoxAround((static_cast<float>(column) + Logistic(x[kGridX])) / columns,
                                    (static_cast<float>(row) + Logistic(x[kGridY])) / rows,
                                    std::exp(x[kGridWidth]) * anchor.width / columns,
                                    std::exp(x[kGridHeight]) * anchor.height / rows);
          guesses->push_back({label + 1, objectness * probability, box});
        }
      }
    }
  }
}

std::vector<Finding> Unsuppressed(const std::vector<Finding>& guesses, float most_overlap) {
  std::vector<Candidate> candidates(guesses.size());
  for (size_t i = 0; i < guesses.size(); ++i) {
    candidates[i] = {guesses[i].score, static_cast<int64_t>(i)};
  }
  const auto box_of = [&](int64_t i) { return guesses[i].box; };
  std::vector<Finding> kept;
  for (const Survivor& survivor :
       Suppress(std::move(candidates), box_of, {most_overlap, 1, -1, -1}, BoxUnit::kFraction)) {
    kept.push_back(guesses[survivor.index]);
  }
  return kept;
}

Tensor DetectInGrids(const Context& context, const std::vector<Tensor>& maps,
                     const GridRules& rules) {
  const int64_t images = maps[0].size(0);
  std::vector<std::vector<Finding>> findings(images);
  for (size_t map = 0; map < maps.size(); ++map) {
    const Tensor cells = PlainFloats(context, maps[map].Permute({0, 2, 3, 1}));
    for (int64_t image = 0; image < images; ++image) {
      AddGuesses(cells.Slice(0, image, 1).Reshape(cells.shape().Sub(1)), rules.anchors[map], rules,
                 &findings[image]);
    }
  }
  ParallelFor(images, maps[0].shape().count(1), [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) {
      findings[image] = Unsuppressed(findings[image], rules.most_overlap);
    }
  });
  return DetectionRows(context, findings, maps[0].type());
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(DetectInGrids);

}  // namespace caffe::kernels
