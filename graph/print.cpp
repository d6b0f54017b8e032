#include "graph/print.hpp"

#include <utility>
#include <vector>

#include "base/check.hpp"
#include "graph/passes/place.hpp"

namespace caffe::graph {

std::string Print(const Graph& graph, const Names& names, bool lifetimes) {
  const Schedule schedule = ScheduleOf(graph);
  const std::vector<Ids> last_reads = LastReads(graph, schedule);
  const auto name_of = [&](int value) {
    const std::string name = graph.producer(value) < 0 ? names.of_input(value) : "";
    return name.empty() ? fmt::format("%{}", value) : name;
  };
  std::string text;
  std::string port;  // Of the last line, if that is an Output's and can take another value.
  for (const int index : schedule.order) {
    const Node& node = graph.node(index);
    std::vector<std::string> inputs;
    for (const int value : node.inputs) {
      inputs.push_back(value == kNoValue ? "-" : name_of(value));
    }
    while (!inputs.empty() && inputs.back() == "-") {
      inputs.pop_back();
    }
    std::vector<std::string> outputs;
    for (const int value : node.outputs) {
      if (value != kNoValue && !schedule.readers[value].empty()) {
        outputs.push_back(fmt::format("{}: {}", name_of(value), graph.type(value).shape));
      }
    }
    const std::string earlier_port = std::exchange(port, "");
    if (const auto* const output = node.As<Output>()) {
      port = names.of_port(output->port());
      if (port == earlier_port) {
        text.back() = ',';
      } else {
        text += port + " <-";
      }
      text += fmt::format(" {}", fmt::join(inputs, " times "));
    } else {
      const std::string attributes = node.op->attributes();
      text += fmt::format("{} = {}({}){}{}  # {}", fmt::join(outputs, ", "), node.op->name(),
                          fmt::join(inputs, ", "), attributes.empty() ? "" : " ", attributes,
                          names.of_origin(node.origin));
    }
    std::vector<std::string> dropped;
    for (const int value : last_reads[index]) {
      if (lifetimes && graph.producer(value) >= 0) {
        dropped.push_back(name_of(value));
      }
    }
    port = dropped.empty() ? port : "";
    text += dropped.empty() ? "\n" : fmt::format("; drops {}\n", fmt::join(dropped, ", "));
  }
  return text;
}

}  // namespace caffe::graph
