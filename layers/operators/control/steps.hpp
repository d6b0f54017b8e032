// The unrolling that Loop and Scan share: their body is lowered once for each step.
#pragma once

#include <cstdint>

#include "layers/operators/table.hpp"

namespace caffe::operators {

// Lowers a node's `body` once for each step, and collects the results that are to be stacked.
class UnrolledBody {
 public:
  // The body's last `stack_count` results are the ones to stack. `node` must outlive this object.
  UnrolledBody(const Node& node, int stack_count);

  int64_t steps() const { return steps_; }
  // Lowers one step, and returns the results that are not stacked. Throws once the steps so far
  // have made the graph too large.
  Values Step(const Values& arguments);
  // The stacked results, each with the steps as a new first axis. Requires at least one step.
  Values Stacks() const;

 private:
  const Node& node_;
  int first_node_;
  int64_t steps_ = 0;
  std::vector<Values> slices_;
};

}  // namespace caffe::operators
