#include "graph/passes/fuse.hpp"

#include "graph/passes/fusions/patterns.hpp"

namespace caffe::graph {
namespace {

// In order: an earlier pattern has the first pick of the nodes.
constexpr Pattern kPatterns[] = {
    FuseBatchNormGradients, FuseProductEpilogues, FuseBatchNormEpilogues, FuseBiasGradients,
    MoveStridesUp,          WriteIntoConcats,     FuseElementwiseChains,
};

constexpr Pattern kGpuPatterns[] = {FuseNormResiduals, FuseGemmGradients, ReuseAttentionStatistics,
                                    SkipProbabilities};

template <size_t kCount>
void Rewrite(const Pattern (&patterns)[kCount], Graph* graph) {
  Schedule schedule;
  bool changed = true;
  for (const Pattern pattern : patterns) {
    if (changed) {
      schedule = ScheduleOf(*graph);
    }
    changed = pattern(schedule, graph);
  }
}

}  // namespace

void Fuse(Graph* graph) { Rewrite(kPatterns, graph); }

void FuseGradientsForGpu(Graph* graph) { Rewrite(kGpuPatterns, graph); }

}  // namespace caffe::graph
