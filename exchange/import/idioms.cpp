#include "exchange/import/idioms.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "exchange/import/patterns.hpp"

namespace caffe::from_onnx {
namespace {

// a b c, whichever two are multiplied first.
Pattern ProductOfThree(const Pattern& a, const Pattern& b, const Pattern& c) {
  return Either({(a * b) * c, (a * c) * b, (b * c) * a});
}

Pattern GeluPattern() {
  const Pattern x = Anything("x");
  const Pattern exact = Operator("Erf", {Either({x / M_SQRT2, x * M_SQRT1_2})});
  const Pattern bend =
      Either({Operator("Pow", {x, 3}) * 0.044715, ProductOfThree(x, x, x) * 0.044715});
  const Pattern approximate = Operator("Tanh", {(x + bend) * std::sqrt(2 / M_PI)}).Named("tanh");
  return ProductOfThree(x, Either({exact, approximate}) + 1, 0.5);
}

Pattern LayerNormPattern() {
  const Pattern x = Anything("x");
  const Pattern centred = x - Operator("ReduceMean", {x}).Named("mean");
  const Pattern squares = Either({Operator("Pow", {centred, 2}), centred * centred});
  const Pattern variance = Operator("ReduceMean", {squares}).Named("variance");
  return centred / Operator("Sqrt", {variance + Anything("eps")});
}

// A node of `type` that takes x to the output of `last`, and is in the same module.
onnx::NodeProto StandInFor(const onnx::NodeProto& last, const char* type, const Roles& roles) {
  onnx::NodeProto node;
  node.set_op_type(type);
  node.add_input(roles.at("x"));
  node.add_output(last.output(0));
  const size_t slash = last.name().rfind('/');
  node.set_name(slash == std::string::npos ? "" : last.name().substr(0, slash + 1) + type);
  return node;
}

onnx::AttributeProto* AddAttribute(const char* name, onnx::AttributeProto::AttributeType type,
                                   onnx::NodeProto* node) {
  onnx::AttributeProto* const attribute = node->add_attribute();
  attribute->set_name(name);
  attribute->set_type(type);
  return attribute;
}

std::optional<onnx::NodeProto> AsGelu(const GraphIndex& graph, const onnx::NodeProto& last) {
  static const Pattern kGelu = GeluPattern();
  const std::vector<Roles> matches = graph.Matches(kGelu, last.output(0));
  if (matches.empty()) {
    return std::nullopt;
  }
  onnx::NodeProto node = StandInFor(last, "Gelu", matches[0]);
  AddAttribute("approximate", onnx::AttributeProto::STRING, &node)
      ->set_s(matches[0].count("tanh") > 0 ? "tanh" : "none");
  return node;
}

// How many axes a ReduceMean averages, if it keeps them and they are -1, -2 and so on. Else 0.
int64_t LastAxesAveraged(const GraphIndex& graph, const std::string& mean) {
  const onnx::NodeProto& node = *graph.MakerOf(mean);
  const Tensor given = node.input_size() > 1 ? graph.SmallConstant(node.input(1)) : Tensor();
  std::vector<int64_t> axes = given.defined() ? given.ToVector<int64_t>() : std::vector<int64_t>();
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.name() == "keepdims" && attribute.i() == 0) {
      return 0;
    }
    if (attribute.name() == "axes") {
      axes.assign(attribute.ints().begin(), attribute.ints().end());
    }
  }
  const int64_t count = axes.size();
  for (int64_t axis = -count; axis < 0; ++axis) {
    if (std::find(axes.begin(), axes.end(), axis) == axes.end()) {
      return 0;
    }
  }
  return count;
}

std::optional<onnx::NodeProto> AsLayerNorm(const GraphIndex& graph, const onnx::NodeProto& last) {
  static const Pattern kLayerNorm = LayerNormPattern();
  const std::vector<Roles> matches = graph.Matches(kLayerNorm, last.output(0));
  if (matches.empty()) {
    return std::nullopt;
  }
  const Roles& roles = matches[0];
  const int64_t axes = LastAxesAveraged(graph, roles.at("mean"));
  const double eps = graph.Number(roles.at("eps")).value_or(-1);
  if (axes == 0 || axes != LastAxesAveraged(graph, roles.at("variance")) || eps < 0) {
    return std::nullopt;
  }
  onnx::NodeProto node = StandInFor(last, "LayerNormalization", roles);
  AddAttribute("axis", onnx::AttributeProto::INT, &node)->set_i(-axes);
  AddAttribute("epsilon", onnx::AttributeProto::FLOAT, &node)->set_f(eps);
  return node;
}

}  // namespace

Idioms::Idioms(const onnx::GraphProto& graph, const std::string& folder) {
  const GraphIndex index(graph, folder);
  for (const onnx::NodeProto& node : graph.node()) {
    for (const auto recognise : {AsGelu, AsLayerNorm}) {
      if (const auto joined = node.output_size() == 1 ? recognise(index, node) : std::nullopt) {
        by_last_node_[&node] = *joined;
      }
    }
  }
}

const onnx::NodeProto& Idioms::Joined(const onnx::NodeProto& node) const {
  const auto found = by_last_node_.find(&node);
  return found == by_last_node_.end() ? node : found->second;
}

}  // namespace caffe::from_onnx
