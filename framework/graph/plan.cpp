#include "framework/graph/plan.hpp"

namespace caffe {

Plan LayerByLayer(const BackwardWork& backward) {
  Plan plan = {backward, {}, {}};
  for (int layer = 0; layer < static_cast<int>(backward.layers.size()); ++layer) {
    plan.steps.emplace_back(layer, layer);
  }
  return plan;
}

Plan MakePlan(const Wiring& wiring, const std::vector<LayerFacts>& facts,
              const BackwardWork& backward, const std::vector<int>* kept) {
  std::vector<bool> visible(wiring.blob_names.size(), kept == nullptr);
  if (kept == nullptr) {
    return {backward, FusedSteps(wiring, facts, backward, visible), {}};
  }
  for (const int blob : *kept) {
    visible[blob] = true;
  }
  return {backward, FusedSteps(wiring, facts, backward, visible),
          PlanReleases(wiring, facts, backward, visible)};
}

}  // namespace caffe
