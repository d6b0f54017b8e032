// Recurrent cells of H units, run over T steps of N streams as one operation. Matrices are
// time-major, with one row for each step of each stream. kernels/recurrent.hpp has the formulas.
#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// As in Caffe, only `inputs` and `weights` get a gradient.
struct Recurrence {
  Value inputs;   // (T N, gates H): the gates' pre-activations, without the recurrent term.
  Value weights;  // (gates H, H): the hidden-to-hidden weights.
  Value cont;     // (T, N): 0 where a new sequence starts, 1 where it continues.
  Values state;   // Before the first step: h, and for an LSTM then c. Each is (N, H).
  // If above 0, each step of an LSTM's backward pass clips the gradient of `inputs` to this
  // magnitude.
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
