#include <algorithm>
#include <utility>

#include "graph/ops/elementwise.hpp"
#include "graph/passes/fusions/patterns.hpp"

namespace caffe::graph {
namespace {

// A block of each step's result has to stay in the cache.
constexpr size_t kLongestChain = 32;

class ChainOp final : public Operation {
 public:
  ChainOp(kernels::Chain chain, const Type& type) : chain_(std::move(chain)), type_(type) {}

  const char* name() const override { return "Elementwise"; }
  std::string attributes() const override {
    std::string steps;
    for (const kernels::Chain::Link& link : chain_.links) {
      steps += (steps.empty() ? "steps=" : ",") + std::string(ElementwiseOp(link.step).name());
    }
    return steps;
  }
  Types Infer(const Values& x) const override { return Types(chain_.results.size(), type_); }
  Tensors Run(const Call& x) const override {
    return kernels::RunChain(x.context(), chain_, x.tensors());
  }
  bool AcceptsBfloat16(int input) const override { return true; }
  Bfloat16Output bfloat16_output() const override { return Bfloat16Output::kLikeInputs; }
  int bfloat16_matrix_outputs() const override { return static_cast<int>(chain_.results.size()); }

 private:
  kernels::Chain chain_;
  Type type_;
};

// For each node, whether an elementwise one waits for it, or it is one.
std::vector<bool> LeadsToElementwise(const Schedule& schedule, const Graph& graph) {
  std::vector<bool> leads(graph.node_count());
  for (auto index = schedule.order.rbegin(); index != schedule.order.rend(); ++index) {
    const Node& node = graph.node(*index);
    leads[*index] = leads[*index] || node.As<ElementwiseOp>() != nullptr;
    for (const int input : node.inputs) {
      if (leads[*index] && input != kNoValue && !graph.is_given(input)) {
        leads[graph.producer(input)] = true;
      }
    }
  }
  return leads;
}

// The nodes of each chain, each after those that it reads. A chain stops growing once a node
// outside it has read one of its results, as a later link might depend on that node. Readers that
// lead to no elementwise node, such as the sum that is a weight's gradient, can wait for the whole
// chain. Steps of one layer that read the same value are joined too, as the two products of the
// gradient of a product are.
std::vector<Ids> FindChains(const Schedule& schedule, const Graph& graph) {
  const std::vector<bool> leads = LeadsToElementwise(schedule, graph);
  std::vector<Ids> chains;
  std::vector<int> growing(graph.node_count(), -1);     // The chain of a node, until that stops.
  std::vector<int> last_step(graph.value_count(), -1);  // To read a value at its own shape.
  for (const int index : schedule.order) {
    const Node& node = graph.node(index);
    const bool elementwise = node.As<ElementwiseOp>() != nullptr;
    Ids chain;
    for (const int input : node.inputs) {
      if (!leads[index] || input == kNoValue || graph.is_given(input) ||
          growing[graph.producer(input)] < 0) {
        continue;
      }
      Ids& earlier = chains[growing[graph.producer(input)]];
      for (const int link : earlier) {
        growing[link] = -1;
      }
      if (elementwise && chain.size() + earlier.size() < kLongestChain &&
          graph.type(input).shape == graph.type(node.outputs[0]).shape) {
        chain.insert(chain.end(), earlier.begin(), earlier.end());
        earlier.clear();
      }
    }
    if (elementwise) {
      for (const int input : node.inputs) {
        if (graph.type(input).shape != graph.type(node.outputs[0]).shape) {
          continue;
        }
        const int sibling = std::exchange(last_step[input], index);
        if (sibling >= 0 && growing[sibling] >= 0 &&
            graph.node(sibling).origin.first == node.origin.first &&
            chain.size() + chains[growing[sibling]].size() < kLongestChain) {
          Ids& beside = chains[growing[sibling]];
          chain.insert(chain.end(), beside.begin(), beside.end());
          beside.clear();
        }
      }
      chain.push_back(index);
      for (const int link : chain) {
        growing[link] = static_cast<int>(chains.size());
      }
      chains.push_back(std::move(chain));
    }
  }
  return chains;
}

int PositionIn(const Ids& ids, int id) {
  const auto found = std::find(ids.begin(), ids.end(), id);
  return found == ids.end() ? -1 : static_cast<int>(found - ids.begin());
}

Node FusedChain(const Schedule& schedule, const Graph& graph, const Ids& links) {
  Node fused = {nullptr, {}, {}, graph.node(links[0]).origin};
  Ids results;
  for (const int link : links) {
    const Node& node = graph.node(link);
    for (const int input : node.inputs) {
      if (PositionIn(results, input) < 0 && PositionIn(fused.inputs, input) < 0) {
        fused.inputs.push_back(input);
      }
    }
    results.push_back(node.outputs[0]);
    fused.origin = fused.origin.Joined(node.origin);
  }
  Ids registers = fused.inputs;
  registers.insert(registers.end(), results.begin(), results.end());
  kernels::Chain chain;
  for (const int link : links) {
    const Node& node = graph.node(link);
    chain.links.push_back({node.As<ElementwiseOp>()->step(),
                           PositionIn(registers, node.inputs.front()),
                           PositionIn(registers, node.inputs.back())});
    const Ids& readers = schedule.readers[node.outputs[0]];
    if (std::any_of(readers.begin(), readers.end(),
                    [&](int reader) { return PositionIn(links, reader) < 0; })) {
      fused.outputs.push_back(node.outputs[0]);
      chain.results.push_back(PositionIn(registers, node.outputs[0]));
    }
  }
  fused.op = std::make_shared<ChainOp>(std::move(chain), graph.type(results[0]));
  return fused;
}

}  // namespace

bool FuseElementwiseChains(const Schedule& schedule, Graph* graph) {
  bool changed = false;
  for (const Ids& links : FindChains(schedule, *graph)) {
    if (links.size() > 1) {
      graph->Replace(links.back(), FusedChain(schedule, *graph, links));
      changed = true;
    }
  }
  return changed;
}

}  // namespace caffe::graph
