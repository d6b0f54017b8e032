#include "kernels/detection/detections.hpp"

#include <algorithm>
#include <utility>

#include "base/threads.hpp"
#include "kernels/reference/detection/box_coding.hpp"
#include "kernels/reference/detection/findings.hpp"
#include "kernels/reference/detection/suppression.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

std::vector<std::vector<Candidate>> CandidatesByClass(const PredictionReader& predictions,
                                                      int64_t image, const DetectionRules& rules) {
  std::vector<std::vector<Candidate>> candidates(predictions.class_count());
  for (int64_t p = 0; p < predictions.prior_count(); ++p) {
    const float* const scores = predictions.scores(image, p);
    for (int64_t label = 0; label < predictions.class_count(); ++label) {
      if (scores[label] > rules.least_score && label != rules.background) {
        candidates[label].push_back({scores[label], p});
      }
    }
  }
  return candidates;
}

// The best `count` of all the classes' survivors, by falling score.
std::vector<Finding> BestFindings(const std::vector<std::vector<Survivor>>& by_class,
                                  int64_t count) {
  std::vector<Finding> all;
  std::vector<Candidate> ranking;
  for (size_t label = 0; label < by_class.size(); ++label) {
    for (const Survivor& survivor : by_class[label]) {
      ranking.push_back({survivor.score, static_cast<int64_t>(all.size())});
      all.push_back({static_cast<int64_t>(label), survivor.score, survivor.box});
    }
  }
  KeepBest(count, &ranking);
  std::vector<Finding> best(ranking.size());
  std::transform(ranking.begin(), ranking.end(), best.begin(),
                 [&](const Candidate& each) { return all[each.index]; });
  return best;
}

std::vector<Finding> FindInImage(const PredictionReader& predictions, int64_t image,
                                 const DetectionRules& rules) {
  std::vector<std::vector<Candidate>> candidates = CandidatesByClass(predictions, image, rules);
  std::vector<std::vector<Survivor>> survivors(predictions.class_count());
  ParallelFor(
      predictions.class_count(), predictions.prior_count(), [&](int64_t begin, int64_t end) {
        for (int64_t label = begin; label < end; ++label) {
          const auto box_of = [&](int64_t p) {
            const Box box = predictions.PredictedBox(image, p, label);
            return rules.clip ? Clipped(box, rules.bounds) : box;
          };
          survivors[label] =
              Suppress(std::move(candidates[label]), box_of, rules.suppression, rules.coding.unit);
        }
      });
  return BestFindings(survivors, rules.suppression.kept);
}

Tensor Detect(const Context& context, const PriorPredictions& predicted,
              const DetectionRules& rules) {
  const PredictionReader predictions(context, predicted, rules.coding);
  std::vector<std::vector<Finding>> findings(predictions.image_count());
  ParallelFor(predictions.image_count(), predicted.scores.shape().count(1),
              [&](int64_t begin, int64_t end) {
                for (int64_t image = begin; image < end; ++image) {
                  findings[image] = FindInImage(predictions, image, rules);
                }
              });
  return DetectionRows(context, findings, predicted.scores.type());
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(Detect);

}  // namespace caffe::kernels
