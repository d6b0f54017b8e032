// When each blob's memory can be given up, and how much is held until then.
#include <algorithm>
#include <memory>

#include "framework/graph/plan.hpp"

namespace caffe {
namespace {

// The layers that touch one blob; -1 for none. With the splits in, it has at most one reader
// apart from those that run in place.
struct BlobUse {
  int first_writer = -1;
  int last_writer = -1;
  int reader = -1;
};

std::vector<BlobUse> FindUses(const Wiring& wiring) {
  std::vector<BlobUse> uses(wiring.blob_names.size());
  for (int layer = 0; layer < wiring.layer_count(); ++layer) {
    for (const int bottom : wiring.bottoms[layer]) {
      uses[bottom].reader = layer;
    }
    for (const int top : wiring.tops[layer]) {
      uses[top] = {uses[top].first_writer < 0 ? layer : uses[top].first_writer, layer, -1};
    }
  }
  return uses;
}

// Follows the handles on memory through a pass, as the tensors themselves would.
class MemoryLedger {
 public:
  using Handle = std::shared_ptr<void>;

  Handle Allocate(size_t bytes) {
    held_ += bytes;
    peak_ = std::max(peak_, held_);
    return {nullptr, [this, bytes](void* /*memory*/) { held_ -= bytes; }};
  }
  size_t peak() const { return peak_; }

 private:
  size_t held_ = 0;
  size_t peak_ = 0;
};

}  // namespace

std::vector<Releases> PlanReleases(const Wiring& wiring, const std::vector<LayerFacts>& facts,
                                   const BackwardWork& backward, const std::vector<bool>& visible) {
  std::vector<Releases> releases(wiring.layer_count());
  const std::vector<BlobUse> uses = FindUses(wiring);
  for (int blob = 0; blob < static_cast<int>(uses.size()); ++blob) {
    const BlobUse& use = uses[blob];
    if (wiring.bottoms[use.first_writer].empty() || !facts[use.first_writer].built_in ||
        visible[blob]) {
      continue;
    }
    if (backward.layers[use.last_writer] && facts[use.last_writer].backward_reads_outputs) {
      releases[use.last_writer].data_after_backward.push_back(blob);
    } else if (use.reader >= 0 && backward.layers[use.reader] &&
               facts[use.reader].backward_reads_inputs) {
      releases[use.reader].data_after_backward.push_back(blob);
    } else {
      releases[std::max(use.last_writer, use.reader)].data_after_forward.push_back(blob);
    }
    releases[use.first_writer].diffs_after_backward.push_back(blob);
  }
  return releases;
}

size_t PeakBlobBytes(const Wiring& wiring, const std::vector<LayerFacts>& facts, const Plan& plan,
                     const std::vector<size_t>& blob_bytes) {
  MemoryLedger ledger;
  std::vector<MemoryLedger::Handle> data(blob_bytes.size());
  std::vector<MemoryLedger::Handle> diffs(blob_bytes.size());
  std::vector<MemoryLedger::Handle> overwritten(wiring.layer_count());
  const auto release = [&](const Step& step, std::vector<int> Releases::*list, auto& handles) {
    for (int layer = step.first; layer <= step.last && !plan.releases.empty(); ++layer) {
      for (const int blob : plan.releases[layer].*list) {
        handles[blob].reset();
      }
    }
  };
  for (const Step& step : plan.steps) {
    const LayerFacts& head = facts[step.first];
    for (const int top : wiring.tops[step.first]) {
      if (plan.backward.layers[step.first] && head.backward_reads_inputs) {
        overwritten[step.first] = data[top];
      }
    }
    for (const int top : wiring.tops[step.last]) {
      data[top] =
          head.view ? data[wiring.bottoms[step.first][0]] : ledger.Allocate(blob_bytes[top]);
    }
    release(step, &Releases::data_after_forward, data);
  }
  for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step) {
    const std::vector<int>& bottoms = wiring.bottoms[step->first];
    for (size_t i = 0; i < bottoms.size(); ++i) {
      if (plan.backward.bottoms[step->first][i]) {
        diffs[bottoms[i]] = ledger.Allocate(blob_bytes[bottoms[i]]);
      }
    }
    if (!plan.releases.empty()) {
      overwritten[step->first].reset();
    }
    release(*step, &Releases::data_after_backward, data);
    release(*step, &Releases::diffs_after_backward, diffs);
  }
  return ledger.peak();
}

}  // namespace caffe
