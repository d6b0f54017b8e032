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

// Keeps what lies between something that learns and a loss; with `force`, all that has a gradient.
BackwardWork PruneBackward(const Wiring& wiring, const std::vector<LayerFacts>& facts, bool force);

// For a net with no loss, whose caller gives the diffs: all that has a gradient, less the bottoms
// that the definition cuts off.
BackwardWork BackwardFromOutputs(const Wiring& wiring, const std::vector<LayerFacts>& facts);

// For a net that only runs forward.
BackwardWork NoBackward(const Wiring& wiring);

}  // namespace caffe
