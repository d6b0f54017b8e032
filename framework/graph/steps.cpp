// Which layers run as one step.
#include <algorithm>

#include "framework/graph/plan.hpp"

namespace caffe {
namespace {

bool HasLoss(const LayerFacts& facts) {
  return std::count(facts.is_loss.begin(), facts.is_loss.end(), true) > 0;
}

// Whether the layer after `step` continues it in the forward pass.
bool ContinuesForward(const Wiring& wiring, const std::vector<LayerFacts>& facts,
                      const Step& step) {
  const int next = step.last + 1;
  const std::vector<int>& blob = wiring.tops[step.first];
  return next < wiring.layer_count() && facts[step.first].takes_epilogue && blob.size() == 1 &&
         wiring.bottoms[next] == blob && wiring.tops[next] == blob &&
         !facts[step.last].elementwise && (facts[next].channel_affine || facts[next].elementwise) &&
         !HasLoss(facts[step.last]) && !HasLoss(facts[next]);
}

// Whether one kernel can run the backward pass of all of `step`.
bool TrainsAsOne(const std::vector<LayerFacts>& facts, const BackwardWork& backward,
                 const Step& step) {
  int affine_maps = 0;
  bool unbroken = backward.layers[step.first];
  for (int layer = step.first + 1; layer <= step.last; ++layer) {
    affine_maps += facts[layer].channel_affine ? 1 : 0;
    unbroken = unbroken && backward.layers[layer] && backward.bottoms[layer][0];
  }
  return facts[step.first].trains_epilogue && unbroken && affine_maps <= 1;
}

// Whether the layers' own backward passes can do without the values between them.
bool TrainsSeparately(const std::vector<LayerFacts>& facts, const BackwardWork& backward,
                      const Step& step) {
  for (int layer = step.first; layer < step.last; ++layer) {
    const LayerFacts& next = facts[layer + 1];
    if ((backward.layers[layer] && facts[layer].backward_reads_outputs) ||
        (backward.layers[layer + 1] && (next.channel_affine || next.backward_reads_inputs))) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::vector<Step> SeparateSteps(const Wiring& wiring) {
  std::vector<Step> steps(wiring.layer_count());
  for (int layer = 0; layer < wiring.layer_count(); ++layer) {
    steps[layer] = {layer, layer, false};
  }
  return steps;
}

std::vector<Step> FusedSteps(const Wiring& wiring, const std::vector<LayerFacts>& facts,
                             const BackwardWork& backward) {
  std::vector<Step> steps;
  for (int first = 0; first < wiring.layer_count(); first = steps.back().last + 1) {
    Step step = {first, first, false};
    while (ContinuesForward(wiring, facts, step)) {
      Step longer = {first, step.last + 1, false};
      longer.fuses_backward = TrainsAsOne(facts, backward, longer);
      if (!longer.fuses_backward && !TrainsSeparately(facts, backward, longer)) {
        break;
      }
      step = longer;
    }
    steps.push_back(step);
  }
  return steps;
}

}  // namespace caffe
