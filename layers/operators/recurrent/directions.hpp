// What RNN, GRU and LSTM share: their inputs and outputs, directions, layouts and lengths. A cell
// has H units and G gates, and runs over T steps of N sequences of I inputs.
#pragma once

#include "base/function_ref.hpp"
#include "graph/scan/scan.hpp"
#include "layers/operators/recurrent/activations.hpp"

namespace caffe::operators {

// The part of a node's inputs that belongs to one direction.
struct Direction {
  int index;
  bool backwards;
  std::vector<Activation> activations;
  Value x;        // (T, N, I).
  Value w;        // (G H, I).
  Value r;        // (G H, H).
  Value w_bias;   // (G H), as is the next. Both are undefined if there is no bias.
  Value r_bias;   //
  Values states;  // Before the first step. Each is (N, H).
  Value running;  // (T, N, 1) of bool: whether a sequence has that step. Undefined if all do.
};

// Returns the final states, and one sequence: h after each step, (T, N, H).
using Cell = graph::ScanResults (*)(const Node&, const Direction&);

// Checks the inputs, runs the cell in each direction, and returns Y and the final states.
Values LowerRecurrent(const Node& node, Cell cell, int gates, int state_count,
                      const std::vector<std::string>& default_activations);

// x W^T + bias for all the steps, in one matrix multiplication: (T, N, G H). The bias may be
// undefined.
Value ProjectInputs(const Direction& direction, Value bias);

// Runs `step` at each time step. It maps the states, of which the first is h, to the next states.
// It receives its slice of `projected` as its first sequence, and `shared`. A sequence that has
// ended keeps its states, and outputs zeros.
graph::ScanResults RunSteps(const Direction& direction, Value projected, const Values& shared,
                            FunctionRef<Values(const graph::ScanInputs&)> step);

}  // namespace caffe::operators
