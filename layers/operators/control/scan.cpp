// Scan. It is one operation, unless its steps differ from each other or draw random numbers.
#include <optional>

#include "base/check.hpp"
#include "base/text.hpp"
#include "graph/ops/scattering/views.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/control/scanned_body.hpp"
#include "layers/operators/control/steps.hpp"

namespace caffe::operators {
namespace {

// An attribute with an entry for each of `count` values, which is 0 by default.
Integers OneForEach(const Node& node, const std::string& name, size_t count) {
  const Integers entries = node.has(name) ? node.Ints(name) : Integers(count);
  DOPPIO_REQUIRE(entries.size() == count, "its {} has {}, but needs {}.", name,
                 Counted(entries.size(), "number"), count);
  return entries;
}

// Along the first axis, for ONNX's direction 1.
Value InDirection(Value x, int64_t direction) {
  DOPPIO_REQUIRE(direction == 0 || direction == 1, "a direction is {}, but must be 0 or 1.",
                 direction);
  const int64_t steps = x.size(0);
  return direction == 0 || steps == 0 ? x : graph::Every(x, 0, steps - 1, -1, steps);
}

Value WithAxisMoved(Value x, int from, int to) {
  Integers order = FirstAxes(x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return from == to ? x : graph::Transpose(x, Shape(order.begin(), order.end()));
}

graph::ScanResults ScanStepByStep(const Node& node, Values states, const Values& sequences,
                                  int stack_count) {
  const int64_t steps = sequences.front().size(0);
  DOPPIO_REQUIRE(steps > 0, "its sequences are empty, and the shapes in its body depend on them.");
  UnrolledBody body(node, stack_count);
  while (body.steps() < steps) {
    Values arguments = states;
    for (const Value sequence : sequences) {
      arguments.push_back(graph::SliceAt(sequence, 0, body.steps()));
    }
    states = body.Step(arguments);
  }
  return {states, body.Stacks()};
}

Values LowerScan(const Node& node) {
  const Values& inputs = node.inputs();
  const int64_t sequence_count = node.Int("num_scan_inputs");
  DOPPIO_REQUIRE(sequence_count >= 1 && sequence_count <= node.input_count(),
                 "num_scan_inputs is {}, but it has {}.", sequence_count,
                 Counted(inputs.size(), "input"));
  const Values states(inputs.begin(), inputs.end() - sequence_count);
  const int result_count = node.Graph("body").output_size();
  const int stack_count = result_count - static_cast<int>(states.size());
  DOPPIO_REQUIRE(stack_count >= 0, "its body gives {}, but it has {}.",
                 Counted(result_count, "output"), Counted(states.size(), "state"));

  const Integers input_axes = OneForEach(node, "scan_input_axes", sequence_count);
  const Integers input_directions = OneForEach(node, "scan_input_directions", sequence_count);
  Values sequences;
  for (int64_t i = 0; i < sequence_count; ++i) {
    const Value x = inputs[states.size() + i];
    const Value steps_first = WithAxisMoved(x, AxisOf(input_axes[i], x.rank()), 0);
    sequences.push_back(InDirection(steps_first, input_directions[i]));
    DOPPIO_REQUIRE(sequences.back().size(0) == sequences.front().size(0),
                   "its scan inputs differ in length: {} and {}.", sequences.front().size(0),
                   sequences.back().size(0));
  }

  const std::optional<graph::ScanResults> at_once = ScanWithoutUnrolling(node, states, sequences);
  const graph::ScanResults results =
      at_once ? *at_once : ScanStepByStep(node, states, sequences, stack_count);

  const Integers output_axes = OneForEach(node, "scan_output_axes", stack_count);
  const Integers output_directions = OneForEach(node, "scan_output_directions", stack_count);
  Values outputs = results.states;
  for (int i = 0; i < stack_count; ++i) {
    const Value y = InDirection(results.sequences[i], output_directions[i]);
    outputs.push_back(WithAxisMoved(y, 0, AxisOf(output_axes[i], y.rank())));
  }
  return outputs;
}

const Registration kScanning({
    {"Scan",
     LowerScan,
     kAnyCount,
     {"body", "num_scan_inputs", "scan_input_axes", "scan_input_directions", "scan_output_axes",
      "scan_output_directions"}},
});

}  // namespace
}  // namespace caffe::operators
