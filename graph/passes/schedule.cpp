#include "graph/passes/schedule.hpp"

#include <algorithm>

namespace caffe::graph {
namespace {

// The node that has to run for `value` to exist, or -1.
int NodeFor(const Graph& graph, int value) {
  return value == kNoValue || graph.is_given(value) ? -1 : graph.producer(value);
}

// Appends the nodes that `root` depends on and then `root`, less those that were seen. It keeps its
// own stack, as a graph may be thousands of nodes deep.
void AppendWithInputs(const Graph& graph, int root, std::vector<char>* seen,
                      std::vector<int>* order) {
  struct Visit {
    int node;
    size_t next_input;
  };
  boost::container::small_vector<Visit, 16> stack;
  const auto visit = [&](int node) {
    if (node >= 0 && !std::exchange((*seen)[node], true)) {
      stack.push_back({node, 0});
    }
  };
  for (visit(root); !stack.empty();) {
    const Ids& inputs = graph.node(stack.back().node).inputs;
    if (stack.back().next_input < inputs.size()) {
      visit(NodeFor(graph, inputs[stack.back().next_input++]));
    } else {
      order->push_back(stack.back().node);
      stack.pop_back();
    }
  }
}

}  // namespace

Schedule ScheduleOf(const Graph& graph) {
  std::vector<int> outputs;
  std::vector<char> live(graph.node_count());
  std::vector<int> order;
  for (int node = 0; node < graph.node_count(); ++node) {
    if (graph.node(node).outputs.empty()) {
      outputs.push_back(node);
      AppendWithInputs(graph, node, &live, &order);
    }
  }
  order.clear();
  std::vector<char> seen(graph.node_count());
  for (int node = 0; node < graph.node_count(); ++node) {
    if (live[node] && !seen[node] && !graph.node(node).on_demand) {
      AppendWithInputs(graph, node, &seen, &order);
    }
  }

  // Even positions are for nodes that compute, and the odd ones after them for their Outputs.
  std::vector<int> position(graph.node_count());
  for (size_t i = 0; i < order.size(); ++i) {
    position[order[i]] = 2 * static_cast<int>(i);
  }
  for (const int output : outputs) {
    position[output] = -1;
    for (const int value : graph.node(output).inputs) {
      if (const int node = NodeFor(graph, value); node >= 0) {
        position[output] = std::max(position[output], position[node] + 1);
      }
    }
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return position[a] < position[b]; });

  Schedule schedule = {std::move(order), std::vector<Ids>(graph.value_count())};
  for (const int node : schedule.order) {
    for (const int value : graph.node(node).inputs) {
      if (value != kNoValue) {
        schedule.readers[value].push_back(node);
      }
    }
  }
  return schedule;
}

const Operation* ReaderOfPrepared(const Graph& graph, const Schedule& schedule, int value) {
  const Operation* preparer = nullptr;
  for (const int index : schedule.readers[value]) {
    const Node& node = graph.node(index);
    for (size_t i = 0; i < node.inputs.size() && !node.outputs.empty(); ++i) {
      if (node.inputs[i] == value) {
        preparer = node.op->PreparerOf(static_cast<int>(i));
        if (preparer == nullptr) {
          return nullptr;
        }
      }
    }
  }
  return preparer;
}

}  // namespace caffe::graph
