#include "kernels/detection/dense_boxes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/threads.hpp"
#include "kernels/reference/detection/dense_assignment.hpp"
#include "kernels/reference/detection/rows.hpp"

namespace caffe::kernels {
namespace reference {
namespace {

// The target of a logit that has no loss.
constexpr double kNoTarget = -1;

double BinaryEntropy(double p) {
  return p > 0 && p < 1 ? -p * std::log(p) - (1 - p) * std::log1p(-p) : 0;
}

// It weighs the divergence, which is 0 at the target. With the cross entropy and a gamma below 1,
// the derivative would have no bound there.
struct FocalLoss {
  FocalLoss(double logit, double target, double gamma) {
    const double tail = std::exp(-std::abs(logit));
    const double score = (logit > 0 ? 1 : tail) / (1 + tail);
    const double cross_entropy = std::max(logit, 0.0) - logit * target + std::log1p(tail);
    const double divergence = cross_entropy - BinaryEntropy(target);
    const double error = score - target;
    const double focus = std::pow(std::abs(error), gamma);
    const double focus_derivative = error == 0 ? 0 : gamma * focus * score * (1 - score) / error;
    value = focus * divergence;
    derivative = focus * error + focus_derivative * divergence;
  }

  double value;
  double derivative;
};

// A predicted box and a true one, along one axis.
struct Extent {
  double begin;
  double end;
  double true_begin;
  double true_end;

  double side() const { return end - begin; }
  double true_side() const { return true_end - true_begin; }
  double shared() const {
    return std::max(std::min(end, true_end) - std::max(begin, true_begin), 0.0);
  }
  double hull() const { return std::max(end, true_end) - std::min(begin, true_begin); }
};

// 1 - generalised IoU, which is 2 - shared / joint - joint / hull in areas.
struct OverlapLoss {
  OverlapLoss(const double* offsets, const Box& prior, const float* variances, const Box& object) {
    const std::array<float, 4> start = prior.corners();
    const std::array<float, 4> truth = object.corners();
    std::array<double, 2> prior_sides = {};
    std::array<Extent, 2> extents = {};
    for (int a = 0; a < 2; ++a) {
      prior_sides[a] = double{start[a + 2]} - start[a];
      const double centre = start[a] + prior_sides[a] * (0.5 + variances[a] * offsets[a]);
      const double half = prior_sides[a] * std::exp(variances[a + 2] * offsets[a + 2]) / 2;
      extents[a] = {centre - half, centre + half, truth[a], truth[a + 2]};
    }
    const auto& [x, y] = extents;
    const double shared = x.shared() * y.shared();
    const double joint = x.side() * y.side() + x.true_side() * y.true_side() - shared;
    const double hull = x.hull() * y.hull();
    value = 2 - shared / joint - joint / hull;

    const double by_joint = shared / (joint * joint) - 1 / hull;
    const double by_shared = -1 / joint - by_joint;
    const double by_hull = joint / (hull * hull);
    for (int a = 0; a < 2; ++a) {
      const Extent& own = extents[a];
      const Extent& other = extents[1 - a];
      // The derivative in moving one edge outwards, which grows either the hull or what is shared.
      const auto outwards = [&](bool is_beyond_truth) {
        const double sharing = own.shared() > 0 ? by_shared * other.shared() : 0;
        return by_joint * other.side() + (is_beyond_truth ? by_hull * other.hull() : sharing);
      };
      const double back = outwards(own.begin < own.true_begin);
      const double forth = outwards(own.end > own.true_end);
      derivatives[a] = (forth - back) * prior_sides[a] * variances[a];
      derivatives[a + 2] = (forth + back) * own.side() / 2 * variances[a + 2];
    }
  }

  double value;
  std::array<double, 4> derivatives = {};  // In the offsets.
};

// The loss of a batch, before it is divided. Images may be added at the same time.
class BatchLoss {
 public:
  BatchLoss(const Context& context, const PriorPredictions& predictions, const DenseBoxRules& rules)
      : reader_(context, predictions, {BoxCoding::kCentreSize, true, BoxUnit::kFraction}),
        rules_(rules),
        offsets_(predictions.offsets.ToVector<double>()),
        logits_(predictions.scores.ToVector<double>()),
        offset_derivatives_(offsets_.size()),
        logit_derivatives_(logits_.size()),
        losses_(reader_.image_count()),
        target_sums_(reader_.image_count()) {}

  void AddImage(int64_t image, const std::vector<GroundTruthObject>& objects) {
    std::vector<double> targets = BackgroundTargets(objects);
    for (const Learner& learner : AssignPlaces(reader_, objects, rules_.places_per_object)) {
      targets[learner.place * reader_.class_count() + learner.object->label] = learner.target;
      target_sums_[image] += learner.target;
      AddBox(image, learner);
    }
    const size_t first = image * targets.size();
    for (size_t i = 0; i < targets.size(); ++i) {
      if (targets[i] != kNoTarget) {
        const FocalLoss loss(logits_[first + i], targets[i], rules_.focal_gamma);
        losses_[image] += loss.value;
        logit_derivatives_[first + i] = loss.derivative;
      }
    }
  }

  LossOfPriors Divided(const Context& context, const PriorPredictions& predictions) const {
    const double divisor =
        std::max(std::accumulate(target_sums_.begin(), target_sums_.end(), 0.0), 1.0);
    const auto divided = [&](std::vector<double> values, const Shape& shape) {
      for (double& value : values) {
        value /= divisor;
      }
      return RowsOf(context, values, 1, predictions.scores.type()).Reshape(shape);
    };
    return {divided({std::accumulate(losses_.begin(), losses_.end(), 0.0)}, {}),
            divided(offset_derivatives_, predictions.offsets.shape()),
            divided(logit_derivatives_, predictions.scores.shape())};
  }

 private:
  // (P, C). A place inside a difficult object may say what it likes of that class.
  std::vector<double> BackgroundTargets(const std::vector<GroundTruthObject>& objects) const {
    std::vector<double> targets(reader_.prior_count() * reader_.class_count());
    for (const GroundTruthObject& object : objects) {
      for (int64_t p = 0; p < reader_.prior_count() && object.difficult; ++p) {
        if (IsInside(reader_.prior(p), object.box)) {
          targets[p * reader_.class_count() + object.label] = kNoTarget;
        }
      }
    }
    return targets;
  }

  void AddBox(int64_t image, const Learner& learner) {
    const int64_t first = 4 * reader_.OffsetRow(image, learner.place, 0);
    const OverlapLoss loss(&offsets_[first], reader_.prior(learner.place),
                           reader_.variances(learner.place), learner.object->box);
    const double weight = rules_.box_weight * learner.target;
    losses_[image] += weight * loss.value;
    for (int i = 0; i < 4; ++i) {
      offset_derivatives_[first + i] = weight * loss.derivatives[i];
    }
  }

  PredictionReader reader_;
  DenseBoxRules rules_;
  std::vector<double> offsets_;
  std::vector<double> logits_;
  std::vector<double> offset_derivatives_;
  std::vector<double> logit_derivatives_;
  // By image.
  std::vector<double> losses_;
  std::vector<double> target_sums_;
};

LossOfPriors DenseBoxLoss(const Context& context, const PriorPredictions& predictions,
                          const Tensor& truth, const DenseBoxRules& rules) {
  constexpr int64_t kOperationsPerLogit = 50;
  const Shape& scores = predictions.scores.shape();
  std::vector<std::vector<GroundTruthObject>> objects(scores[0]);
  for (const GroundTruthObject& object :
       ReadObjects(truth, scores[0], scores[2], /*background=*/-1)) {
    objects[object.image].push_back(object);
  }
  BatchLoss loss(context, predictions, rules);
  ParallelFor(scores[0], kOperationsPerLogit * scores.count(1), [&](int64_t begin, int64_t end) {
    for (int64_t image = begin; image < end; ++image) {
      loss.AddImage(image, objects[image]);
    }
  });
  return loss.Divided(context, predictions);
}

}  // namespace
}  // namespace reference

DOPPIO_REFERENCE_KERNEL(DenseBoxLoss);

}  // namespace caffe::kernels
