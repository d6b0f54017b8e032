#include "layers/operators/control/scanned_body.hpp"

#include <algorithm>
#include <exception>
#include <map>
#include <set>
#include <string>

#include "framework/running/trace.hpp"
#include "graph/evaluator.hpp"

namespace caffe::operators {
namespace {

struct DiffersByStep : std::exception {};

// A body's values follow from its constants, or from the values around it that it shares.
class BodyReader final : public ValueReader {
 public:
  // `outer` is the shared value for each such input of the body. All three outlive the reader.
  BodyReader(const Node& node, const graph::Graph* body, const std::map<int, Value>* outer)
      : node_(node), outer_(*outer), evaluator_(body) {}

  bool IsKnownFromShapes(Value value) override {
    return evaluator_.FollowsFrom(value.id(), [](int /*input*/) { return false; });
  }
  Tensor Read(Value value) override {
    return evaluator_.Evaluate(value.id(), [&](int input) {
      const auto shared = outer_.find(input);
      if (shared == outer_.end()) {
        throw DiffersByStep();
      }
      return node_.Read(shared->second);
    });
  }

 private:
  const Node& node_;
  const std::map<int, Value>& outer_;
  graph::Evaluator evaluator_;
};

// Those of the graphs inside it too.
void CollectNamesRead(const OperatorParameter::Graph& body, std::set<std::string>* names) {
  names->insert(body.output().begin(), body.output().end());
  for (const OperatorParameter::Node& node : body.node()) {
    names->insert(node.input().begin(), node.input().end());
    for (const OperatorParameter::Attribute& attribute : node.operator_param().attribute()) {
      CollectNamesRead(attribute.g(), names);
    }
  }
}

// The values of `scope` that the body may read.
std::map<std::string, Value> CapturedBy(const OperatorParameter::Graph& body, const Scope& scope) {
  std::set<std::string> names;
  CollectNamesRead(body, &names);
  std::map<std::string, Value> captured;
  for (const Scope* each = &scope; each != nullptr; each = each->outer) {
    for (const auto& [name, value] : each->values) {
      if (names.count(name) > 0 && value.defined()) {
        captured.emplace(name, value);
      }
    }
  }
  return captured;
}

}  // namespace

std::optional<graph::ScanResults> ScanWithoutUnrolling(const Node& node, const Values& states,
                                                       const Values& sequences) {
  const OperatorParameter::Graph& body = node.Graph("body");
  const std::map<std::string, Value> captured = CapturedBy(body, node.scope());
  graph::ScanInputs all = {states, sequences, {}};
  for (const auto& [name, value] : captured) {
    all.shared.push_back(value);
  }
  Trace trace;
  trace.real_type = node.real_type();
  const graph::ScanInputs step = graph::AddStepInputs(all, &trace.graph);
  Scope scope;
  std::map<int, Value> outer;
  for (const auto& [name, value] : captured) {
    const Value shared = step.shared[outer.size()];
    scope.values[name] = shared;
    outer[shared.id()] = value;
  }

  BodyReader reader(node, &trace.graph, &outer);
  Lowering lowering(&trace, &reader);
  Values arguments = step.states;
  arguments.insert(arguments.end(), step.sequences.begin(), step.sequences.end());
  Values results;
  try {
    results =
        LowerGraph(body, arguments, {&lowering, node.host().draw, node.host().streams}, scope);
  } catch (const DiffersByStep&) {
    return std::nullopt;
  }
  const auto stacks = results.begin() + states.size();
  const auto same_type = [](Value a, Value b) { return a.element() == b.element(); };
  if (!trace.state_readers.empty() ||
      !std::equal(results.begin(), stacks, states.begin(), same_type)) {
    return std::nullopt;
  }
  return graph::Scan(all, step, {Values(results.begin(), stacks), Values(stacks, results.end())},
                     /*backwards=*/false);
}

}  // namespace caffe::operators
