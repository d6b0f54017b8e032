// Recurrent cells of H units, run over T steps of N streams as one operation. A matrix has one row
// for each stream, step after step. kernels/recurrent.hpp has the formulas.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// As in Caffe, only the first two get a gradient.
struct Recurrence {
  Value inputs;   // (T N, gates H): what the gates' arguments are without the state.
  Value weights;  // (gates H, H): those of h.
  Value cont;     // (T, N): 0 where a stream starts anew, 1 where it goes on.
  Values state;   // Before the first step: h, and for an LSTM then c. Each is (N, H).
  // Above 0, each step of an LSTM's gradient clips that of its inputs to this size.
  double gradient_limit = 0;
};

struct Sequence {
  Value outputs;  // (T N, H): h after each step.
  Values state;   // After the last step, in memory of its own. No gradient flows through it.
};

// One gate.
Sequence RnnSequence(const Recurrence& recurrence);
// Four gates: input, forget, output and candidate.
Sequence LstmSequence(const Recurrence& recurrence);

}  // namespace caffe::graph
