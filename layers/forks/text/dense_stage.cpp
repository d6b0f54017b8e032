#include "layers/forks/text/dense_stage.hpp"

#include "base/check.hpp"

namespace caffe {

std::vector<std::vector<DenseStage>> DenseTransitions(const DenseBlockParameter& options,
                                                      int64_t channels) {
  constexpr int kMostTransitions = 100;  // With more, a file of weights could not hold its blobs.
  const int count = options.numtransition();
  const int64_t growth = options.growthrate();
  DOPPIO_REQUIRE(count >= 1 && count <= kMostTransitions,
                 "numTransition is {}, but must be from 1 to {}.", count, kMostTransitions);
  DOPPIO_REQUIRE(growth >= 1, "growthRate is {}, but must be at least 1.", growth);
  // The weights of one role stand together, one for each transition. A bottleneck comes between the
  // first normalisation and the 3 x 3 filters, with its own filters and then its own normalisation.
  std::vector<std::vector<DenseStage>> transitions;
  for (int i = 0; i < count; ++i) {
    const auto stage = [&](int64_t inputs, int64_t outputs, int64_t kernel, int filters, int norm) {
      const auto at = [&](int role) { return role * count + i; };
      return DenseStage{inputs,   outputs,      kernel,       at(filters),
                        at(norm), at(norm + 1), at(norm + 2), at(norm + 3)};
    };
    const int64_t inputs = channels + i * growth;
    if (options.use_bc()) {
      transitions.push_back(
          {stage(inputs, 4 * growth, 1, 5, 1), stage(4 * growth, growth, 3, 0, 6)});
    } else {
      transitions.push_back({stage(inputs, growth, 3, 0, 1)});
    }
  }
  return transitions;
}

}  // namespace caffe
