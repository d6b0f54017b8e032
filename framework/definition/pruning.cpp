#include "framework/definition/pruning.hpp"

namespace caffe {
namespace {

// Marks what depends on something that learns.
void MarkAboveWeights(const Wiring& wiring, const std::vector<LayerFacts>& facts,
                      BackwardWork* work) {
  std::vector<bool> varies(wiring.blob_names.size());
  for (int layer = 0; layer < wiring.layer_count(); ++layer) {
    bool needed = facts[layer].learns;
    for (size_t i = 0; i < wiring.bottoms[layer].size(); ++i) {
      work->bottoms[layer][i] = varies[wiring.bottoms[layer][i]];
      needed = needed || work->bottoms[layer][i];
    }
    if (!facts[layer].propagate_down.empty()) {
      work->bottoms[layer] = facts[layer].propagate_down;
    }
    work->layers[layer] = needed;
    for (const int top : wiring.tops[layer]) {
      varies[top] = varies[top] || needed;
    }
  }
}

// Unmarks what no loss depends on, and what gets no gradient from above.
void KeepUnderLoss(const Wiring& wiring, const std::vector<LayerFacts>& facts, BackwardWork* work) {
  std::vector<bool> under_loss(wiring.blob_names.size());
  std::vector<bool> cut_off(wiring.blob_names.size());
  for (int layer = wiring.layer_count() - 1; layer >= 0; --layer) {
    bool feeds_loss = false;
    bool gets_gradient = false;
    for (size_t i = 0; i < wiring.tops[layer].size(); ++i) {
      const int top = wiring.tops[layer][i];
      feeds_loss = feeds_loss || facts[layer].is_loss[i] || under_loss[top];
      gets_gradient = gets_gradient || facts[layer].is_loss[i] || !cut_off[top];
    }
    if (!feeds_loss || !gets_gradient) {
      work->layers[layer] = false;
      work->bottoms[layer].assign(wiring.bottoms[layer].size(), false);
    }
    for (size_t i = 0; i < wiring.bottoms[layer].size(); ++i) {
      const int bottom = wiring.bottoms[layer][i];
      under_loss[bottom] = under_loss[bottom] || feeds_loss;
      cut_off[bottom] = cut_off[bottom] || !work->bottoms[layer][i];
    }
  }
}

}  // namespace

BackwardWork PruneBackward(const Wiring& wiring, const std::vector<LayerFacts>& facts, bool force) {
  BackwardWork work = NoBackward(wiring);
  MarkAboveWeights(wiring, facts, &work);
  KeepUnderLoss(wiring, facts, &work);
  for (int layer = 0; force && layer < wiring.layer_count(); ++layer) {
    work.layers[layer] = true;
    for (size_t i = 0; i < wiring.bottoms[layer].size(); ++i) {
      work.bottoms[layer][i] = work.bottoms[layer][i] || facts[layer].allows_gradient[i];
    }
  }
  return work;
}

BackwardWork BackwardFromOutputs(const Wiring& wiring, const std::vector<LayerFacts>& facts) {
  BackwardWork work = NoBackward(wiring);
  for (int layer = 0; layer < wiring.layer_count(); ++layer) {
    work.layers[layer] = true;
    const std::vector<bool>& asked = facts[layer].propagate_down;
    work.bottoms[layer] = asked.empty() ? facts[layer].allows_gradient : asked;
  }
  return work;
}

BackwardWork NoBackward(const Wiring& wiring) {
  BackwardWork work;
  work.layers.resize(wiring.layer_count());
  for (const std::vector<int>& bottoms : wiring.bottoms) {
    work.bottoms.emplace_back(bottoms.size());
  }
  return work;
}

}  // namespace caffe
