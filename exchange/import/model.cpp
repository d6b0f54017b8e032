#include "exchange/import/model.hpp"

#include <algorithm>

#include "exchange/import/tables.hpp"

namespace caffe::from_onnx {

bool Constant::is_inline() const {
  constexpr int64_t kLargestInline = 64;
  return !trains && value.count() <= kLargestInline;
}

const Constant* Model::FindConstant(const Name& value) const {
  const auto found = constants.find(value);
  return found == constants.end() ? nullptr : &found->second;
}

Tensor Model::Setting(const Name& value) const {
  const Constant* const constant = FindConstant(value);
  return constant != nullptr && constant->is_inline() ? constant->value : Tensor();
}

bool Model::IsFrozenAt(double number, const Name& value) const {
  const Constant* const constant = FindConstant(value);
  return constant != nullptr && !constant->trains && constant->value.count() > 0 &&
         IsUniform(constant->value) && constant->value.ToVector<double>()[0] == number;
}

Name Model::AddConstant(const Tensor& value) {
  Name taken = names.Take("constant");
  constants[taken] = {value};
  return taken;
}

Name Model::AddConstant(const Integers& list) {
  return AddConstant(Tensor::FromVector({static_cast<int64_t>(list.size())}, list));
}

Node Model::NewNode(const std::string& name, const std::string& op, const Names& inputs) {
  Node node;
  node.set_name(name);
  node.mutable_operator_param()->set_op(op);
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  node.add_output(names.Take(op));
  return node;
}

const Name& InputOf(const Node& node, int index) {
  static const Name kAbsent;
  return index < node.input_size() ? node.input(index) : kAbsent;
}

void SetInput(int index, const Name& value, Node* node) {
  while (node->input_size() <= index) {
    node->add_input();
  }
  node->set_input(index, value);
}

OperatorParameter::Attribute* SetAttribute(const std::string& name, Node* node) {
  return operators::SetAttribute(name, node->mutable_operator_param());
}

Names CapturesOf(const Node& node) {
  std::set<Name> seen;
  Names captures;
  const auto read = [&](const Name& value) {
    if (seen.insert(value).second) {
      captures.push_back(value);
    }
  };
  for (const OperatorParameter::Attribute& attribute : node.operator_param().attribute()) {
    const Graph& body = attribute.g();
    seen.insert(body.input().begin(), body.input().end());
    for (const Node& inner : body.node()) {
      const Names values = ReadBy(inner);
      std::for_each(values.begin(), values.end(), read);
      seen.insert(inner.output().begin(), inner.output().end());
    }
    std::for_each(body.output().begin(), body.output().end(), read);
  }
  return captures;
}

Names ReadBy(const Node& node) {
  Names values;
  std::remove_copy(node.input().begin(), node.input().end(), std::back_inserter(values), "");
  const Names captures = CapturesOf(node);
  values.insert(values.end(), captures.begin(), captures.end());
  return values;
}

std::map<Name, int> ReaderCounts(const Graph& graph) {
  std::map<Name, int> counts;
  for (const Node& node : graph.node()) {
    for (const Name& value : ReadBy(node)) {
      ++counts[value];
    }
  }
  for (const Name& value : graph.output()) {
    ++counts[value];
  }
  return counts;
}

bool IsOneOf(const std::string& word, std::initializer_list<const char*> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

}  // namespace caffe::from_onnx
