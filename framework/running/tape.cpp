#include "framework/running/tape.hpp"

#include <algorithm>
#include <utility>

namespace caffe {

void Tape::Trim() {
  const int64_t layers = std::count(is_latest.begin(), is_latest.end(), true);
  if (2 * layers > layers_when_trimmed) {
    return;
  }
  layers_when_trimmed = layers;
  const Trace& trace = forward->trace;
  std::vector<int> pending;
  for (size_t position = 0; position < is_latest.size(); ++position) {
    const TracedLayer& layer = trace.layers[position];
    for (int node = layer.first_node; is_latest[position] && node < layer.end_node; ++node) {
      for (const graph::Ids* ids :
           {&trace.graph.node(node).inputs, &trace.graph.node(node).outputs}) {
        pending.insert(pending.end(), ids->begin(), ids->end());
      }
    }
  }
  // With the values that those can be computed from.
  std::vector<bool> needed(trace.graph.value_count());
  while (!pending.empty()) {
    const int value = pending.back();
    pending.pop_back();
    if (value == graph::kNoValue || needed[value]) {
      continue;
    }
    needed[value] = true;
    if (trace.graph.producer(value) >= 0 && forward->tape_index.count(value) == 0) {
      const graph::Ids& inputs = trace.graph.node(trace.graph.producer(value)).inputs;
      pending.insert(pending.end(), inputs.begin(), inputs.end());
    }
  }
  for (size_t entry = 0; entry < values.size(); ++entry) {
    if (!needed[forward->tape[entry].value]) {
      values[entry] = {};
    }
  }
}

}  // namespace caffe
