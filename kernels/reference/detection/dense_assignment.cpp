#include "kernels/reference/detection/dense_assignment.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace caffe::kernels::reference {
namespace {

// A place's bid for an object.
struct Bid {
  int64_t place;
  size_t object;
  double overlap;
  double fitness;
};

// Those whose centres are inside it. An object that is too small for any gets the nearest.
std::vector<int64_t> PlacesFor(const Box& object, const PredictionReader& predictions) {
  std::vector<int64_t> places;
  int64_t nearest = -1;
  float least_distance = HUGE_VALF;
  for (int64_t p = 0; p < predictions.prior_count(); ++p) {
    const Box prior = predictions.prior(p);
    if (IsInside(prior, object)) {
      places.push_back(p);
    }
    const float distance = std::abs(prior.centre_x() - object.centre_x()) +
                           std::abs(prior.centre_y() - object.centre_y());
    if (distance < least_distance) {
      least_distance = distance;
      nearest = p;
    }
  }
  if (places.empty() && nearest >= 0) {
    places.push_back(nearest);
  }
  return places;
}

// The best `count` of them. Fitness is the score times the sixth power of the IoU, as in TOOD
// (Feng et al., 2021): the box decides, and among good boxes the class.
std::vector<Bid> BidsFor(const GroundTruthObject& object, size_t index,
                         const PredictionReader& predictions, size_t count) {
  std::vector<Bid> bids;
  for (const int64_t p : PlacesFor(object.box, predictions)) {
    const double overlap = Overlap(predictions.PredictedBox(object.image, p, 0), object.box);
    const double logit = predictions.scores(object.image, p)[object.label];
    const double fitness = std::pow(overlap, 6) / (1 + std::exp(-logit));
    bids.push_back({p, index, overlap, std::isnan(fitness) ? 0 : fitness});
  }
  std::stable_sort(bids.begin(), bids.end(),
                   [](const Bid& a, const Bid& b) { return a.fitness > b.fitness; });
  bids.resize(std::min(bids.size(), count));
  return bids;
}

}  // namespace

bool IsInside(const Box& prior, const Box& box) {
  return prior.centre_x() > box.xmin && prior.centre_x() < box.xmax &&
         prior.centre_y() > box.ymin && prior.centre_y() < box.ymax;
}

std::vector<Learner> AssignPlaces(const PredictionReader& predictions,
                                  const std::vector<GroundTruthObject>& objects,
                                  int64_t places_per_object) {
  constexpr double kSteps = 20;
  std::map<int64_t, Bid> winners;  // By place: its bid for the object that it overlaps most.
  for (size_t i = 0; i < objects.size(); ++i) {
    if (objects[i].difficult || !(Area(objects[i].box) > 0)) {
      continue;
    }
    for (const Bid& bid : BidsFor(objects[i], i, predictions, places_per_object)) {
      Bid& winner = winners.emplace(bid.place, bid).first->second;
      winner = bid.overlap > winner.overlap ? bid : winner;
    }
  }
  std::vector<double> best_overlaps(objects.size());
  for (const auto& [place, bid] : winners) {
    best_overlaps[bid.object] = std::max(best_overlaps[bid.object], bid.overlap);
  }
  std::vector<Learner> learners;
  for (const auto& [place, bid] : winners) {
    const double best = best_overlaps[bid.object];
    const double steps = best > 0 ? std::round(kSteps * bid.overlap / best) : kSteps;
    learners.push_back({place, &objects[bid.object], std::max(steps, 1.0) / kSteps});
  }
  return learners;
}

}  // namespace caffe::kernels::reference
