#include "layers/operators/table.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "graph/ops/shape.hpp"

namespace caffe::operators {
namespace {

std::map<std::string, Operator>& Registered() {
  static std::map<std::string, Operator> operators;
  return operators;
}

const Operator& OperatorNamed(const std::string& name) {
  const auto found = Operators().find(name);
  DOPPIO_REQUIRE(found != Operators().end(), "the operator {} is not supported.", name);
  return found->second;
}

// `loops` counts the bodies of Loops and Scans around the operator. A body may be lowered twice,
// and its gradient runs it again, so the work doubles with each.
void RequireSupportedAtDepth(int loops, const OperatorParameter& param) {
  constexpr int kMostNestedLoops = 6;
  const std::vector<std::string>& known = OperatorNamed(param.op()).attributes;
  std::set<std::string> seen;
  for (const OperatorParameter::Attribute& attribute : param.attribute()) {
    const std::string& name = attribute.name();
    DOPPIO_REQUIRE(std::count(known.begin(), known.end(), name) > 0,
                   "the attribute \"{}\" of {} is not supported.{}", name, param.op(),
                   DidYouMean(name, known));
    DOPPIO_REQUIRE(seen.insert(name).second, "it has the attribute {} twice.", name);
    const int inner_loops = loops + (name == "body" ? 1 : 0);
    DOPPIO_REQUIRE(inner_loops <= kMostNestedLoops,
                   "nesting more than {} Loops or Scans is not supported.", kMostNestedLoops);
    for (const OperatorParameter::Node& node : attribute.g().node()) {
      At(Describe(node), [&] { RequireSupportedAtDepth(inner_loops, node.operator_param()); });
    }
  }
}

}  // namespace

const std::map<std::string, Operator>& Operators() { return Registered(); }

Value Operator::Guarded(Value value) const {
  return IsInteger(value.element()) && !has_quantized_integers ? graph::StopGradient(value) : value;
}

Registration::Registration(std::initializer_list<Operator> operators) {
  for (const Operator& each : operators) {
    Registered().emplace(each.name, each);
  }
}

void RequireSupportedOperator(const OperatorParameter& param) { RequireSupportedAtDepth(0, param); }

Values LowerNode(const Node& node) {
  const Operator& found = OperatorNamed(node.op());
  DOPPIO_REQUIRE(node.input_count() <= found.most_inputs, "{} takes at most {}, not {}.", node.op(),
                 Counted(found.most_inputs, "input"), node.input_count());
  Values outputs = found.lower(node);
  DOPPIO_REQUIRE(node.output_count() <= static_cast<int>(outputs.size()), "{} gives {}, not {}.",
                 node.op(), Counted(outputs.size(), "output"), node.output_count());
  outputs.resize(node.output_count());
  for (Value& output : outputs) {
    output = found.Guarded(output);
  }
  return outputs;
}

Values LowerGraph(const OperatorParameter::Graph& body, const Values& arguments, const Host& host,
                  const Scope& scope) {
  DOPPIO_REQUIRE(body.input_size() == static_cast<int>(arguments.size()),
                 "its graph takes {}, but is given {}.", Counted(body.input_size(), "input"),
                 arguments.size());
  Scope inner = {&scope};
  for (int i = 0; i < body.input_size(); ++i) {
    inner.values[body.input(i)] = arguments[i];
  }
  for (const OperatorParameter::Node& node : body.node()) {
    At(Describe(node), [&] {
      Values inputs;
      for (const std::string& name : node.input()) {
        inputs.push_back(name.empty() ? Value() : inner.Find(name));
      }
      const Values outputs = LowerNode(
          Node(node.operator_param(), std::move(inputs), node.output_size(), host, inner));
      for (int i = 0; i < node.output_size(); ++i) {
        inner.values[node.output(i)] = outputs[i];
      }
    });
  }
  Values results;
  for (const std::string& name : body.output()) {
    results.push_back(inner.Find(name));
  }
  return results;
}

}  // namespace caffe::operators
