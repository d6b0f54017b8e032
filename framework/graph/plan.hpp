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
  Step(int first, int last) : first(first), last(last) {}

  int first;
  int last;
  // Whether its backward pass is one kernel too, rather than each layer's own.
  bool fuses_backward = false;
  // The layer in it that adds another blob, and which of that layer's bottoms this is; or -1.
  int sum = -1;
  int addend = -1;
  // The layer that joins its result to other steps', which it can spare the copy; or -1.
  int join = -1;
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

// One step for each layer, and nothing released.
Plan LayerByLayer(const BackwardWork& backward);

// `kept` lists the blobs that the caller reads, or is null for all of them.
Plan MakePlan(const Wiring& wiring, const std::vector<LayerFacts>& facts,
              const BackwardWork& backward, const std::vector<int>* kept);

// Joins a layer that takes an epilogue with the affine maps, the sum and the activation after it,
// as far as no `visible` blob lies between them. What runs in place leaves nothing between.
std::vector<Step> FusedSteps(const Wiring& wiring, const std::vector<LayerFacts>& facts,
                             const BackwardWork& backward, const std::vector<bool>& visible);

// Releases each blob after its last reader, unless it is `visible` or was made by a source or a
// user's layer, which may fill it only once.
std::vector<Releases> PlanReleases(const Wiring& wiring, const std::vector<LayerFacts>& facts,
                                   const BackwardWork& backward, const std::vector<bool>& visible);

// The most that the blobs' data and diffs hold at once in one pass of `plan`. Weights, masks and
// kernels' scratch space come on top.
size_t PeakBlobBytes(const Wiring& wiring, const std::vector<LayerFacts>& facts, const Plan& plan,
                     const std::vector<size_t>& blob_bytes);

}  // namespace caffe
