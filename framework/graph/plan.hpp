// The plan: a faster way to the numbers that the layers define. It does not depend on sizes, so
// reshaping a net, or a layer that learns its shape as it runs, leaves it valid.
#pragma once

#include <cstddef>
#include <vector>

#include "framework/graph/facts.hpp"
#include "framework/graph/pruning.hpp"
#include "framework/graph/wiring.hpp"

namespace caffe {

// The layers from `first` to `last`, run as one: the first applies the rest as its epilogue.
struct Step {
  int first;
  int last;
  // Whether its backward pass is one kernel too, rather than each layer's own.
  bool fuses_backward;
};

// The blobs whose memory is given up after one layer has run.
struct Releases {
  std::vector<int> data_after_forward;
  std::vector<int> data_after_backward;
  std::vector<int> diffs_after_backward;
};

struct Plan {
  BackwardWork backward;
  std::vector<Step> steps;
  // For each layer; empty when the caller may read any blob.
  std::vector<Releases> releases;
};

// One step for each layer.
std::vector<Step> SeparateSteps(const Wiring& wiring);

// Joins a layer that takes an epilogue with the affine maps and the activation that follow it in
// place. Nobody can see what lies between those, so this is always allowed.
std::vector<Step> FusedSteps(const Wiring& wiring, const std::vector<LayerFacts>& facts,
                             const BackwardWork& backward);

// Releases each blob after its last reader, except the `kept` ones and those of the net's sources.
std::vector<Releases> PlanReleases(const Wiring& wiring, const std::vector<LayerFacts>& facts,
                                   const BackwardWork& backward, const std::vector<int>& kept);

// The most that the blobs' data and diffs hold at once in one pass of `plan`. Weights, masks and
// kernels' scratch space come on top.
size_t PeakBlobBytes(const Wiring& wiring, const std::vector<LayerFacts>& facts, const Plan& plan,
                     const std::vector<size_t>& blob_bytes);

}  // namespace caffe
