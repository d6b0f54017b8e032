#pragma once

#include <vector>

#include "framework/definition/facts.hpp"
#include "framework/definition/wiring.hpp"

namespace caffe {

// The part of the backward pass that has to run.
struct BackwardWork {
  std::vector<bool> layers;
  std::vector<std::vector<bool>> bottoms;  // For each layer: the bottoms that get a gradient.
};

// Keeps the layers and bottoms on a path from a learnable weight to a loss. With `force`, keeps
// everything that has a gradient.
BackwardWork PruneBackward(const Wiring& wiring, const std::vector<LayerFacts>& facts, bool force);

// For a net with no loss, whose caller sets the output diffs: keeps everything that has a gradient,
// except the bottoms for which the definition turns propagate_down off.
BackwardWork BackwardFromOutputs(const Wiring& wiring, const std::vector<LayerFacts>& facts);

// For a net that only runs forward.
BackwardWork NoBackward(const Wiring& wiring);

}  // namespace caffe
