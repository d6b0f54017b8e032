#include "kernels/detection/matching.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>
#include <utility>

#include "base/threads.hpp"
#include "kernels/reference/detection/assignment.hpp"
#include "kernels/reference/detection/box_coding.hpp"
#include "kernels/reference/detection/rows.hpp"
#include "kernels/reference/detection/suppression.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

float SoftmaxLossOf(const float* scores, int64_t classes, int64_t label) {
  const float largest = *std::max_element(scores, scores + classes);
  float sum = 0;
  for (int64_t k = 0; k < classes; ++k) {
    sum += std::exp(scores[k] - largest);
  }
  return -std::log(std::max(std::exp(scores[label] - largest) / sum, FLT_MIN));
}

float LogisticLossOf(const float* scores, int64_t classes, int64_t label) {
  float sum = 0;
  for (int64_t k = 0; k < classes; ++k) {
    const float wrong = k == label ? -scores[k] : scores[k];
    sum += std::max(wrong, 0.0F) + std::log1p(std::exp(-std::abs(wrong)));
  }
  return sum;
}

struct Match {
  int64_t prior;
  GroundTruthObject object;
};

struct BoxTarget {
  int64_t row;
  Offsets offsets;
  Offsets weights;
};

struct ImageTargets {
  std::vector<BoxTarget> boxes;
  std::vector<std::pair<int64_t, int64_t>> labels;  // A prior, and its class.
};

class ImageMatcher {
 public:
  ImageMatcher(const PredictionReader& predictions, int64_t image, const TargetRules& rules)
      : predictions_(predictions), image_(image), rules_(rules) {}

  ImageTargets Run(const std::vector<GroundTruthObject>& objects) const {
    if (rules_.mining.kind == Mining::kAll) {
      return TargetsOfAll(MatchesOf(objects));
    }
    if (objects.empty()) {
      return {};
    }
    const std::vector<Assignment> assignments = Assign(ComparedBoxes(0), objects, rules_.matching);
    ImageTargets targets;
    for (const int64_t p : Mine(assignments)) {
      if (assignments[p].object != nullptr) {
        targets.boxes.push_back(TargetOf({p, *assignments[p].object}));
      }
      if (!assignments[p].skipped) {
        targets.labels.emplace_back(p, LabelOf(assignments[p].object));
      }
    }
    return targets;
  }

 private:
  Box BoxOf(int64_t p, int64_t label, bool by_prior) const {
    return by_prior ? predictions_.prior(p) : predictions_.PredictedBox(image_, p, label);
  }

  std::vector<Box> ComparedBoxes(int64_t label) const {
    std::vector<Box> boxes(predictions_.prior_count());
    for (int64_t p = 0; p < predictions_.prior_count(); ++p) {
      boxes[p] = BoxOf(p, label, rules_.matching.by_prior);
    }
    return boxes;
  }

  int64_t LabelOf(const GroundTruthObject* object) const {
    if (object == nullptr) {
      return rules_.background;
    }
    return rules_.one_class ? rules_.background + 1 : object->label;
  }

  BoxTarget TargetOf(const Match& match) const {
    const int64_t label = LabelOf(&match.object);
    const float* const variances = predictions_.variances(match.prior);
    const Offsets sides = BoxOf(match.prior, label, rules_.matching.by_prior).corners();
    BoxTarget target = {predictions_.OffsetRow(image_, match.prior, label),
                        Encoded(match.object.box, predictions_.prior(match.prior), rules_.coding),
                        {1, 1, 1, 1}};
    for (int i = 0; i < 4; ++i) {
      (rules_.coding.uses_variances ? target.offsets : target.weights)[i] /= variances[i];
      if (rules_.only_inside && (sides[i] < 0 || sides[i] > 1)) {
        target.weights[i] = 0;
      }
    }
    return target;
  }

  // Without mining. Where each class has predicted boxes of its own, it is matched on its own.
  std::vector<Match> MatchesOf(const std::vector<GroundTruthObject>& objects) const {
    const bool together = predictions_.shares_boxes() || rules_.matching.by_prior;
    std::map<int64_t, std::vector<GroundTruthObject>> groups;
    for (const GroundTruthObject& object : objects) {
      groups[together ? 0 : LabelOf(&object)].push_back(object);
    }
    std::vector<Match> matches;
    for (const auto& [label, group] : groups) {
      const std::vector<Assignment> assignments =
          Assign(ComparedBoxes(label), group, rules_.matching);
      for (int64_t p = 0; p < predictions_.prior_count(); ++p) {
        if (assignments[p].object != nullptr) {
          matches.push_back({p, *assignments[p].object});
        }
      }
    }
    return matches;
  }

  ImageTargets TargetsOfAll(const std::vector<Match>& matches) const {
    ImageTargets targets;
    for (int64_t p = 0; p < predictions_.prior_count(); ++p) {
      targets.labels.emplace_back(p, rules_.logistic ? -1 : rules_.background);
    }
    for (const auto& [p, object] : matches) {
      targets.boxes.push_back(TargetOf({p, object}));
      targets.labels[p].second = LabelOf(&object);
    }
    return targets;
  }

  // NaN is the greatest, so that it reaches the loss.
  float LossOf(int64_t p, const GroundTruthObject* object) const {
    float loss = (rules_.logistic ? LogisticLossOf : SoftmaxLossOf)(
        predictions_.scores(image_, p), predictions_.class_count(), LabelOf(object));
    if (object != nullptr) {
      const BoxTarget target = TargetOf({p, *object});
      for (int i = 0; i < 4; ++i) {
        const float error =
            std::abs((predictions_.offsets(target.row)[i] - target.offsets[i]) * target.weights[i]);
        loss += rules_.squared || error < 1 ? error * error / 2 : error - 0.5F;
      }
    }
    return std::isnan(loss) ? HUGE_VALF : loss;
  }

  // The priors that count.
  std::vector<int64_t> Mine(const std::vector<Assignment>& assignments) const {
    const Mining& mining = rules_.mining;
    const bool hardest = mining.kind == Mining::kHardest;
    std::vector<int64_t> chosen;
    std::vector<Candidate> candidates;
    for (int64_t p = 0; p < predictions_.prior_count(); ++p) {
      const auto& [object, overlap, skipped] = assignments[p];
      if (hardest || (object == nullptr && !skipped && overlap < mining.overlap_limit)) {
        candidates.push_back({LossOf(p, object), p});
      } else if (object != nullptr) {
        chosen.push_back(p);
      }
    }
    const float negatives = std::min(mining.ratio * static_cast<float>(chosen.size()),
                                     static_cast<float>(candidates.size()));
    AddWorst(std::move(candidates), hardest ? mining.count : static_cast<int64_t>(negatives),
             &chosen);
    return chosen;
  }

  void AddWorst(std::vector<Candidate> candidates, int64_t count,
                std::vector<int64_t>* chosen) const {
    Suppression suppression = rules_.mining.suppression;
    if (suppression.threshold <= 0) {
      KeepBest(count, &candidates);
      for (const Candidate& candidate : candidates) {
        chosen->push_back(candidate.index);
      }
      return;
    }
    suppression.kept = count;
    const auto box_of = [&](int64_t p) { return BoxOf(p, 0, rules_.mining.suppress_by_prior); };
    for (const Survivor& survivor :
         Suppress(std::move(candidates), box_of, suppression, BoxUnit::kFraction)) {
      chosen->push_back(survivor.index);
    }
  }

  const PredictionReader& predictions_;
  int64_t image_;
  const TargetRules& rules_;
};

PriorTargets JoinTargets(const Context& context, const std::vector<ImageTargets>& images,
                         int64_t priors, ElementType type) {
  std::vector<int64_t> located;
  std::vector<float> offsets;
  std::vector<float> weights;
  std::vector<int64_t> scored;
  std::vector<int64_t> labels;
  for (size_t image = 0; image < images.size(); ++image) {
    for (const BoxTarget& box : images[image].boxes) {
      located.push_back(box.row);
      offsets.insert(offsets.end(), box.offsets.begin(), box.offsets.end());
      weights.insert(weights.end(), box.weights.begin(), box.weights.end());
    }
    for (const auto& [p, label] : images[image].labels) {
      scored.push_back(static_cast<int64_t>(image) * priors + p);
      labels.push_back(label);
    }
  }
  const auto list = [&](const std::vector<int64_t>& values, ElementType as) {
    return RowsOf(context, values, 1, as).Reshape({static_cast<int64_t>(values.size())});
  };
  return {list(located, ElementType::kInt64), RowsOf(context, offsets, 4, type),
          RowsOf(context, weights, 4, type), list(scored, ElementType::kInt64), list(labels, type)};
}

PriorTargets MatchPriors(const Context& context, const PriorPredictions& predicted,
                         const Tensor& objects, const TargetRules& rules) {
  const PredictionReader predictions(context, predicted, rules.coding);
  const int64_t images = predictions.image_count();
  std::vector<std::vector<GroundTruthObject>> by_image(images);
  for (const GroundTruthObject& object :
       ReadObjects(objects, images, rules.one_class ? kAnyIndex : predictions.class_count(),
                   rules.background)) {
    if (rules.matching.with_difficult || !object.difficult) {
      by_image[object.image].push_back(object);
    }
  }
  std::vector<ImageTargets> targets(images);
  constexpr int64_t kCostOfAScore = 20;
  ParallelFor(images, predicted.scores.shape().count(1) * kCostOfAScore,
              [&](int64_t begin, int64_t end) {
                for (int64_t image = begin; image < end; ++image) {
                  targets[image] = ImageMatcher(predictions, image, rules).Run(by_image[image]);
                }
              });
  return JoinTargets(context, targets, predictions.prior_count(), predicted.scores.type());
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(MatchPriors);

}  // namespace caffe::kernels
