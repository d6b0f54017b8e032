#pragma once

#include <unordered_map>
#include <vector>

#include "base/function_ref.hpp"
#include "graph/graph.hpp"

namespace caffe::graph {

// Evaluates values of a graph that is still being built, for shapes that depend on them. Results
// are cached, so each callback must give the same answer for an input at every call.
class Evaluator {
 public:
  // The graph must outlive the evaluator.
  explicit Evaluator(const Graph* graph) : graph_(*graph) {}

  // Whether `value` depends only on inputs for which `is_known` is true.
  bool FollowsFrom(int value, FunctionRef<bool(int input)> is_known);
  // On the host, with the reference kernels.
  Tensor Evaluate(int value, FunctionRef<Tensor(int input)> read);

 private:
  void Compute(const Node& node);

  const Graph& graph_;
  std::vector<bool> follows_;  // For the values so far.
  std::unordered_map<int, Tensor> tensors_;
};

}  // namespace caffe::graph
