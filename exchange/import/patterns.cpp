#include "exchange/import/patterns.hpp"

#include <cmath>
#include <utility>

#include "base/error.hpp"
#include "exchange/onnx_tensor.hpp"

namespace caffe::from_onnx {
namespace {

// People type constants such as the root of 2 to five digits or so.
constexpr double kNumberTolerance = 2e-5;

void AppendAll(const std::vector<Roles>& more, std::vector<Roles>* found) {
  found->insert(found->end(), more.begin(), more.end());
}

}  // namespace

Pattern::Pattern(Kind kind, std::string type, std::vector<Pattern> parts)
    : kind(kind), type(std::move(type)), parts(std::move(parts)) {}

Pattern Pattern::Named(const std::string& role) const {
  Pattern named = *this;
  named.name = role;
  return named;
}

Pattern Anything(const std::string& role) {
  return Pattern(Pattern::kAnything, "", {}).Named(role);
}

Pattern Operator(const std::string& type, const std::vector<Pattern>& inputs) {
  return {Pattern::kOperator, type, inputs};
}

Pattern Either(const std::vector<Pattern>& choices) { return {Pattern::kEither, "", choices}; }

Pattern operator+(const Pattern& a, const Pattern& b) {
  return Either({Operator("Add", {a, b}), Operator("Add", {b, a})});
}

Pattern operator-(const Pattern& a, const Pattern& b) { return Operator("Sub", {a, b}); }

Pattern operator*(const Pattern& a, const Pattern& b) {
  return Either({Operator("Mul", {a, b}), Operator("Mul", {b, a})});
}

Pattern operator/(const Pattern& a, const Pattern& b) { return Operator("Div", {a, b}); }

GraphIndex::GraphIndex(const onnx::GraphProto& graph, std::string folder)
    : folder_(std::move(folder)) {
  for (const onnx::TensorProto& stored : graph.initializer()) {
    constants_[stored.name()] = &stored;
  }
  for (const onnx::NodeProto& node : graph.node()) {
    if (node.output_size() != 1 || !(node.domain().empty() || node.domain() == "ai.onnx")) {
      continue;
    }
    makers_[node.output(0)] = &node;
    if (node.op_type() == "Constant" && node.attribute_size() == 1 && node.attribute(0).has_t()) {
      constants_[node.output(0)] = &node.attribute(0).t();
    }
  }
}

const onnx::NodeProto* GraphIndex::MakerOf(const std::string& value) const {
  const auto found = makers_.find(value);
  return found == makers_.end() ? nullptr : found->second;
}

Tensor GraphIndex::SmallConstant(const std::string& value) const {
  const auto found = constants_.find(value);
  if (found == constants_.end()) {
    return {};
  }
  const auto& sizes = found->second->dims();
  if (sizes.size() > 1 || (sizes.size() == 1 && sizes[0] > kMaxBlobAxes)) {
    return {};
  }
  try {
    return FromOnnxTensor(*found->second, folder_);
  } catch (const Error&) {
    return {};  // The import reports it, if the constant is needed.
  }
}

std::optional<double> GraphIndex::Number(const std::string& value) const {
  const Tensor constant = SmallConstant(value);
  return constant.defined() && constant.count() == 1 ? std::optional(constant.Item())
                                                     : std::nullopt;
}

std::vector<Roles> GraphIndex::Matches(const Pattern& pattern, const std::string& value,
                                       Roles roles) const {
  if (!pattern.name.empty() && roles.emplace(pattern.name, value).first->second != value) {
    return {};
  }
  std::vector<Roles> found;
  if (pattern.kind == Pattern::kEither) {
    for (const Pattern& choice : pattern.parts) {
      AppendAll(Matches(choice, value, roles), &found);
    }
  } else if (pattern.kind == Pattern::kOperator) {
    const onnx::NodeProto* const node = MakerOf(value);
    if (node != nullptr && node->op_type() == pattern.type) {
      found = MatchesOfInputs(pattern.parts, *node, roles);
    }
  } else if (pattern.kind == Pattern::kAnything ||
             std::abs(Number(value).value_or(NAN) / pattern.number - 1) < kNumberTolerance) {
    found.push_back(std::move(roles));
  }
  return found;
}

std::vector<Roles> GraphIndex::MatchesOfInputs(const std::vector<Pattern>& patterns,
                                               const onnx::NodeProto& node,
                                               const Roles& roles) const {
  if (static_cast<size_t>(node.input_size()) < patterns.size()) {
    return {};
  }
  std::vector<Roles> found = {roles};
  for (size_t i = 0; i < patterns.size(); ++i) {
    for (const Roles& so_far : std::exchange(found, {})) {
      AppendAll(Matches(patterns[i], node.input(i), so_far), &found);
    }
  }
  return found;
}

}  // namespace caffe::from_onnx
