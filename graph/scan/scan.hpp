// Any recurrence as one operation, which runs the graph of one step in a loop. The compile time
// does not depend on the number of steps.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// The inputs of the whole loop, or of one step.
struct ScanInputs {
  Values states;
  Values sequences;  // At least one. Axis 0 is the step axis, which a step's inputs lack.
  Values shared;     // The same at every step.
};

struct ScanResults {
  Values states;
  Values sequences;
};

// Adds to the empty graph `body` the inputs of one step, given those of the whole loop.
ScanInputs AddStepInputs(const ScanInputs& all, Graph* body);

// `results` is what the body computes from `step`, and must keep the types of the states. With
// `backwards`, steps run from the last position to the first. A step's results go to the position
// that it read. The backward pass saves each step's states, and recomputes the rest of the step.
ScanResults Scan(const ScanInputs& all, const ScanInputs& step, const ScanResults& results,
                 bool backwards);

}  // namespace caffe::graph
