#include "graph/passes/place.hpp"

#include <algorithm>
#include <memory>
#include <set>

namespace caffe::graph {
namespace {

// Follows the handles on memory through a run, as the tensors themselves would.
class MemoryLedger {
 public:
  using Handle = std::shared_ptr<void>;

  Handle Allocate(int64_t bytes) {
    held_ += bytes;
    peak_ = std::max(peak_, held_);
    return Adopt(bytes);
  }
  // For memory that was taken before the ledger began.
  Handle Adopt(int64_t bytes) {
    return {nullptr, [this, bytes](void* /*memory*/) { held_ -= bytes; }};
  }
  Footprint footprint() const { return {peak_, held_}; }

 private:
  int64_t held_ = 0;
  int64_t peak_ = 0;
};

Types InputTypes(const Graph& graph, const Node& node) {
  Types types;
  for (const int input : node.inputs) {
    types.push_back(input != kNoValue ? graph.type(input) : Type{{0}, ElementType::kFloat32});
  }
  return types;
}

}  // namespace

std::vector<Ids> LastReads(const Graph& graph, const Schedule& schedule) {
  std::vector<Ids> last_reads(graph.node_count());
  for (int value = 0; value < graph.value_count(); ++value) {
    if (!schedule.readers[value].empty()) {
      last_reads[schedule.readers[value].back()].push_back(value);
    }
  }
  return last_reads;
}

Footprint EstimateMemory(const Graph& graph, const Context& context,
                         const std::vector<int>& surrendered, const std::vector<int>& dropped) {
  const Schedule schedule = ScheduleOf(graph);
  const std::vector<Ids> last_reads = LastReads(graph, schedule);
  const std::set<int> dropped_ports(dropped.begin(), dropped.end());
  MemoryLedger ledger;
  std::vector<MemoryLedger::Handle> handles(graph.value_count());
  std::vector<MemoryLedger::Handle> delivered;
  for (const int value : surrendered) {
    const MemoryLedger::Handle handle = ledger.Adopt(graph.type(value).bytes());
    handles[value] = schedule.readers[value].empty() ? nullptr : handle;
  }
  for (const int index : schedule.order) {
    const Node& node = graph.node(index);
    const int aliased = node.op->aliased_input();
    for (const int output : node.outputs) {
      if (output != kNoValue && !graph.is_given(output) && !schedule.readers[output].empty()) {
        handles[output] = aliased >= 0 ? handles[node.inputs[aliased]]
                                       : ledger.Allocate(graph.type(output).bytes());
      }
    }
    ledger.Allocate(node.op->ScratchBytes(context, InputTypes(graph, node)));
    if (const auto* const output = node.As<Output>();
        output != nullptr && dropped_ports.count(output->port()) == 0) {
      for (const int input : node.inputs) {
        delivered.push_back(handles[input]);
      }
    }
    for (const int value : last_reads[index]) {
      handles[value] = nullptr;
    }
  }
  return ledger.footprint();
}

}  // namespace caffe::graph
