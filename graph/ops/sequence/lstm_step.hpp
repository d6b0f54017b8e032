#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// Each is (N, H).
struct LstmState {
  Value h;
  Value c;
};

// One step of an LSTM of H units for N streams. inputs: (N, 4 H), the gates' pre-activations; c:
// (N, H); cont: N elements, which are 0 where a new sequence starts, and get no gradient.
LstmState LstmStep(Value inputs, Value c, Value cont);

}  // namespace caffe::graph
