// Which layers run as one step.
#include <algorithm>
#include <optional>

#include "framework/graph/plan.hpp"

namespace caffe {
namespace {

bool HasLoss(const LayerFacts& facts) {
  return std::count(facts.is_loss.begin(), facts.is_loss.end(), true) > 0;
}

class Fuser {
 public:
  Fuser(const Wiring& wiring, const std::vector<LayerFacts>& facts, const BackwardWork& backward,
        const std::vector<bool>& visible)
      : wiring_(wiring), facts_(facts), backward_(backward), visible_(visible) {}

  Step LongestFrom(int first) const {
    Step step(first, first);
    while (std::optional<Step> longer = Extended(step)) {
      longer->fuses_backward = TrainsAsOne(*longer);
      if (!longer->fuses_backward && !TrainsSeparately(*longer)) {
        break;
      }
      step = *longer;
    }
    return step;
  }

 private:
  // `step` and the layer after it, if they make an epilogue in the forward pass.
  std::optional<Step> Extended(Step step) const {
    const int next = step.last + 1;
    if (next == wiring_.layer_count() || !facts_[step.first].takes_epilogue ||
        wiring_.tops[step.first].size() != 1 || facts_[step.last].elementwise ||
        HasLoss(facts_[step.last]) || HasLoss(facts_[next])) {
      return std::nullopt;
    }
    const int blob = wiring_.tops[step.last][0];
    const std::vector<int>& bottoms = wiring_.bottoms[next];
    const bool follows = facts_[next].elementwise ||
                         (step.sum < 0 && (facts_[next].channel_affine || facts_[next].sum_of_two));
    if (!follows || std::count(bottoms.begin(), bottoms.end(), blob) != 1 ||
        (visible_[blob] && !wiring_.InPlace(next, blob))) {
      return std::nullopt;
    }
    if (facts_[next].sum_of_two) {
      step.sum = next;
      step.addend = bottoms[0] == blob ? 1 : 0;
      if (wiring_.InPlace(next, bottoms[step.addend])) {
        return std::nullopt;
      }
    }
    step.last = next;
    return step;
  }

  // Whether one kernel can run the backward pass of all of `step`.
  bool TrainsAsOne(const Step& step) const {
    int affine_maps = 0;
    bool unbroken = backward_.layers[step.first];
    for (int layer = step.first + 1; layer <= step.last; ++layer) {
      const int chained = layer == step.sum ? 1 - step.addend : 0;
      affine_maps += facts_[layer].channel_affine ? 1 : 0;
      unbroken = unbroken && backward_.layers[layer] && backward_.bottoms[layer][chained];
    }
    // The addend is gone by then, so the activation's input cannot be recomputed.
    const bool needs_addend = step.sum >= 0 && facts_[step.last].backward_reads_inputs;
    return facts_[step.first].trains_epilogue && unbroken && affine_maps <= 1 && !needs_addend;
  }

  // Whether the layers' own backward passes can do without the values between them.
  bool TrainsSeparately(const Step& step) const {
    for (int layer = step.first; layer < step.last; ++layer) {
      const LayerFacts& next = facts_[layer + 1];
      if ((backward_.layers[layer] && facts_[layer].backward_reads_outputs) ||
          (backward_.layers[layer + 1] && (next.channel_affine || next.backward_reads_inputs))) {
        return false;
      }
    }
    return true;
  }

  const Wiring& wiring_;
  const std::vector<LayerFacts>& facts_;
  const BackwardWork& backward_;
  const std::vector<bool>& visible_;
};

// Points steps at a layer that joins channels, where all of its bottoms come from such steps.
void MarkJoins(const Wiring& wiring, const std::vector<LayerFacts>& facts,
               std::vector<Step>* steps) {
  std::vector<Step*> makers(wiring.blob_names.size());
  for (Step& step : *steps) {
    const std::vector<int>& bottoms = wiring.bottoms[step.first];
    if (facts[step.first].joins_channels &&
        std::all_of(bottoms.begin(), bottoms.end(), [&](int blob) { return makers[blob]; })) {
      for (const int blob : bottoms) {
        makers[blob]->join = step.first;
      }
    }
    const std::vector<int>& tops = wiring.tops[step.last];
    const bool places = facts[step.first].takes_epilogue && !facts[step.first].trains_epilogue &&
                        tops.size() == 1 && step.sum < 0 && !HasLoss(facts[step.last]);
    for (const int top : tops) {
      makers[top] = places ? &step : nullptr;
    }
  }
}

}  // namespace

std::vector<Step> FusedSteps(const Wiring& wiring, const std::vector<LayerFacts>& facts,
                             const BackwardWork& backward, const std::vector<bool>& visible) {
  const Fuser fuser(wiring, facts, backward, visible);
  std::vector<Step> steps;
  for (int first = 0; first < wiring.layer_count(); first = steps.back().last + 1) {
    steps.push_back(fuser.LongestFrom(first));
  }
  MarkJoins(wiring, facts, &steps);
  return steps;
}

}  // namespace caffe
