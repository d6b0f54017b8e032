#include "solvers/freezing.hpp"

#include <algorithm>

#include <fnmatch.h>

#include "base/text.hpp"
#include "framework/layer_kinds.hpp"
#include "framework/option_blocks.hpp"
#include "solvers/option_place.hpp"

namespace caffe {
namespace {

bool FitsPattern(const string& name, const string& pattern) {
  return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace

void FreezeStatistics(const SolverParameter& solver, NetParameter* definition) {
  for (LayerParameter& layer : *definition->mutable_layer()) {
    const bool frozen =
        std::any_of(solver.freeze().begin(), solver.freeze().end(),
                    [&](const string& pattern) { return FitsPattern(layer.name(), pattern); });
    if (!frozen || !IsKind(layer, LayerKind::kGathersStatistics)) {
      continue;
    }
    if (ReadsBlock(layer.type(), "batch_norm_param")) {
      layer.mutable_batch_norm_param()->set_use_global_stats(true);
    } else if (ReadsBlock(layer.type(), "bn_param")) {
      layer.mutable_bn_param()->set_frozen(true);
    } else {
      layer.set_phase(TEST);
    }
  }
}

template <typename Dtype>
void FreezeWeights(const SolverParameter& solver, Net<Dtype>* net) {
  vector<int> frozen;
  for (int i = 0; i < solver.freeze_size(); ++i) {
    const size_t before = frozen.size();
    vector<string> others;
    for (size_t layer = 0; layer < net->layers().size(); ++layer) {
      const string& name = net->layer_names()[layer];
      if (net->layers()[layer]->blobs().empty()) {
        continue;
      }
      if (FitsPattern(name, solver.freeze(i))) {
        frozen.push_back(static_cast<int>(layer));
      } else {
        others.push_back(name);
      }
    }
    DOPPIO_REQUIRE(frozen.size() > before,
                   "{}: freeze is \"{}\", which matches no layer with weights in the training "
                   "net.{} In a pattern, * stands for any letters and ? for one.",
                   PlaceOf(solver, "freeze", i), solver.freeze(i),
                   DidYouMean(solver.freeze(i), others));
  }
  if (!frozen.empty()) {
    net->Freeze(frozen);
  }
}

template void FreezeWeights(const SolverParameter&, Net<float>*);
template void FreezeWeights(const SolverParameter&, Net<double>*);

}  // namespace caffe
