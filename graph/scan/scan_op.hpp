#pragma once

#include <map>
#include <utility>
#include <vector>

#include "graph/graph.hpp"
#include "graph/program.hpp"

namespace caffe::graph {

// One step, as a graph with no Outputs.
struct ScanBody {
  Graph graph;
  // The step's inputs.
  std::vector<int> states;
  std::vector<int> slices;
  std::vector<int> shared;
  // The step's results.
  std::vector<int> next_states;
  std::vector<int> stacked;
  std::vector<int> summed;
};

// The ids of the values.
std::vector<int> IdsOf(const Values& values);

// The inputs are the initial states, the sequences and the shared values. The outputs are the final
// states, the `stacked` results, the `summed` results, and the stacked states before each step.
// Only what the used outputs depend on is computed. Only one thread at a time may run it.
class ScanOp final : public Operation {
 public:
  ScanOp(ScanBody body, bool backwards) : body_(std::move(body)), backwards_(backwards) {}

  const char* name() const override { return "Scan"; }
  std::string attributes() const override;
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  // Another Scan, in the opposite direction. No gradient flows from the sums or the stacked states.
  Values Gradient(const Backprop& node) const override;

 private:
  // The body's value for each output.
  std::vector<int> Results() const;
  bool IsSum(size_t output) const;
  // The greatest product of the step counts of Scans nested in the body, and at least 1.
  int64_t NestedSteps() const;
  // The step, with an Output for each of `ports`.
  Program& ProgramFor(Backend backend, const std::vector<int>& ports) const;

  ScanBody body_;
  bool backwards_;
  mutable std::map<std::pair<Backend, std::vector<int>>, Program> programs_;
};

}  // namespace caffe::graph
