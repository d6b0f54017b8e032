#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

#include "graph/operation.hpp"

namespace caffe::graph {

// The layers that a node came from, for errors, timing and ranges. A fused node has several.
struct Origin {
  int first = 0;
  int last = 0;

  Origin Joined(Origin other) const {
    return {std::min(first, other.first), std::max(last, other.last)};
  }
};

// An operation applied to values.
struct Node {
  std::shared_ptr<const Operation> op;
  Ids inputs;
  Ids outputs;
  Origin origin;
  // The node runs just before its first consumer, not in graph order. Recomputation uses this.
  bool on_demand = false;

  // Null unless its operation is an `Op`.
  template <typename Op>
  const Op* As() const {
    // The passes call this for every node at each compilation, and dynamic_cast is slow because it
    // compares type names.
    if constexpr (std::is_final_v<Op>) {
      const Operation& operation = *op;
      return &typeid(operation) == &typeid(Op) ? static_cast<const Op*>(&operation) : nullptr;
    } else {
      return dynamic_cast<const Op*>(op.get());
    }
  }
};

// Returns its inputs to the program's caller. Only what an Output depends on is computed.
class Output final : public Operation {
 public:
  explicit Output(int port) : port_(port) {}

  // The number by which the caller identifies this output.
  int port() const { return port_; }

  const char* name() const override { return "Output"; }
  std::string attributes() const override;
  Types Infer(const Values& x) const override { return {}; }
  Tensors Run(const Call& x) const override { return {}; }
  bool is_pure() const override { return false; }

 private:
  int port_;
};

// Operations on immutable values, for inputs of known shapes. Nodes and values are numbered as they
// are added, and keep their numbers in a copy and through every pass. Passes remove nothing: they
// leave nodes that no output depends on, and those never run.
class Graph {
 public:
  // A value that the caller supplies. Weights change seldom, so what is computed from them alone
  // can be constant-folded.
  Value AddInput(const Type& type);
  Value AddWeight(const Type& type);
  // Throws if the inputs do not fit the operation.
  Values Add(std::shared_ptr<const Operation> op, const Values& inputs);
  void AddOutput(int port, const Values& values);
  // Sets the origin of the nodes that are added from now on.
  void set_origin(Origin origin) { origin_ = origin; }

  int node_count() const { return static_cast<int>(nodes_.size()); }
  const Node& node(int index) const { return nodes_[index]; }
  int value_count() const { return static_cast<int>(values_.size()); }
  Value value(int id) { return {this, id}; }
  Values values(const Ids& ids);
  const Type& type(int id) const { return values_[id].type; }
  // The node that computes a value, or -1 for an input.
  int producer(int id) const { return values_[id].producer; }
  // That node, if its operation is an `Op`; else null.
  template <typename Op>
  const Node* ProducerIf(int id) const {
    return producer(id) >= 0 && nodes_[producer(id)].As<Op>() ? &nodes_[producer(id)] : nullptr;
  }
  bool is_weight(int id) const { return values_[id].weight; }
  // Whether the caller supplies the value, even if a node could compute it.
  bool is_given(int id) const { return values_[id].given; }
  // Whether this is a float32 value that is stored in bfloat16. Its type is then bfloat16.
  bool is_narrowed(int id) const { return values_[id].narrowed; }

  // For passes.

  void Narrow(int id) {
    values_[id].type.element = ElementType::kBFloat16;
    values_[id].narrowed = true;
  }
  void set_given(int id, bool given) { values_[id].given = given || producer(id) < 0; }
  Ids& mutable_inputs(int node) { return nodes_[node].inputs; }
  // Makes every node so far run on demand.
  void DeferAll();
  // Replaces the node at `index`. `node` becomes the producer of all of its outputs.
  void Replace(int index, Node node);

 private:
  struct ValueInfo {
    Type type;
    int producer;
    bool given;
    bool weight;
    bool narrowed = false;
  };

  std::vector<Node> nodes_;
  std::vector<ValueInfo> values_;
  Origin origin_;
};

// Adds an `Op`, made from `attributes`, to the graph of its first input.
template <typename Op, typename... Attributes>
Values ApplyAll(const Values& inputs, Attributes&&... attributes) {
  return inputs.front().graph().Add(std::make_shared<Op>(std::forward<Attributes>(attributes)...),
                                    inputs);
}

// The same, for its first output.
template <typename Op, typename... Attributes>
Value Apply(const Values& inputs, Attributes&&... attributes) {
  return ApplyAll<Op>(inputs, std::forward<Attributes>(attributes)...).front();
}

}  // namespace caffe::graph
