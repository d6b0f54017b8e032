#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/passes/choose_types.hpp"

namespace caffe {

// One bottom, top or weight of one layer.
struct Slot {
  int blob = -1;  // Equal for bottoms and tops that are one blob.
  int value = graph::kNoValue;
  int real = graph::kNoValue;  // The same in the net's type.
  int next = graph::kNoValue;  // What a forward pass writes to a weight, if anything.
  bool overwritten = false;    // An in-place layer has replaced `value` in the blob.
  bool foreseen = false;       // A small top that depends only on shapes and constants.
};

// The ranges of one layer's nodes and slots.
struct TracedLayer {
  int first_node;
  int end_node;
  int first_bottom;
  int first_top;
  int first_weight;
  int end_slot;
};

// Where a program gets one of its inputs.
struct InputSource {
  enum Kind {
    kData,       // Of the blob in slot `index`, in the net's type.
    kExactData,  // The same in the blob's own type.
    kDiff,
    kWeight,
    kState,  // From state reader number `index`.
    kTape,   // Entry number `index`.
  };
  Kind kind;
  int index;
};

// The graph that a segment's layers lower to, and the mapping between its values and their blobs.
struct Trace {
  struct StateWriter {
    int value;
    std::function<void(const Tensor&)> write;
  };

  bool narrows_activations() const {
    return real_type == ElementType::kFloat32 && context.backend != Backend::kReference &&
           context.bfloat16;
  }

  ElementType real_type;
  Context context;
  graph::Graph graph;
  std::vector<TracedLayer> layers;
  std::vector<Slot> slots;
  std::unordered_map<int, InputSource> sources;  // Of the graph's inputs.
  graph::FrozenWeights frozen_weights;
  std::vector<std::function<Tensor()>> state_readers;
  std::vector<StateWriter> state_writers;
  std::map<int, std::string> refusals;  // For the slots that cannot have a gradient: why not.
};

}  // namespace caffe
