#include <algorithm>

#include "exchange/import/idioms/idioms.hpp"
#include "layers/operators/node.hpp"

namespace caffe::from_onnx {
namespace {

Pattern Square(const Pattern& x) { return Either({Operator("Pow", {x, 2}), x * x}); }

Pattern MeanOf(const Pattern& x, const char* role) {
  return Operator("ReduceMean", {x}).Named(role);
}

Pattern InverseRoot(const Pattern& x) {
  const Pattern root = Operator("Sqrt", {x});
  return Either({Operator("Reciprocal", {root}), 1 / root, Operator("Pow", {x, -0.5})});
}

// x / sqrt(variance + eps).
Pattern Normalized(const Pattern& x, const Pattern& variance) {
  const Pattern sum = variance + Anything("eps");
  return Either({x / Operator("Sqrt", {sum}), x * InverseRoot(sum)});
}

Pattern LayerNormPattern() {
  const Pattern x = Anything("x");
  const Pattern mean = MeanOf(x, "mean");
  const Pattern centred = x - mean;
  const Pattern variance = MeanOf(Square(centred), "variance");
  // TensorFlow's exporters multiply x and its mean apart.
  const Pattern factor = InverseRoot(variance + Anything("eps")) * Anything("scale");
  return Either({Normalized(centred, variance), centred * factor,
                 x * factor + (Anything("bias") - mean * factor)});
}

// How many axes a ReduceMean averages, if it keeps them and they are the last. Else 0.
int LastAxesAveraged(const GraphIndex& graph, const Name& mean) {
  const Node& node = *graph.MakerOf(mean);
  const Tensor given = graph.model().Setting(InputOf(node, 1));
  if (!given.defined() || !AttributesOf(node).Flag("keepdims", true)) {
    return 0;
  }
  const int rank = graph.ShapeOf(mean).rank();
  const Shape axes = operators::AxesOf(given.ToVector<int64_t>(), rank);
  const auto is_late = [&](int64_t axis) { return axis >= rank - axes.rank(); };
  return std::all_of(axes.begin(), axes.end(), is_late) ? axes.rank() : 0;
}

Name One(Model* model) { return model->AddConstant(Tensor::FromVector<float>({}, {1})); }

Nodes NormalizationFor(const char* op, const Pattern& pattern, const Node& last,
                       const GraphIndex& graph, Model* model) {
  for (Roles& roles : graph.Matches(pattern, last.output(0))) {
    const int axes = LastAxesAveraged(graph, roles.at("variance"));
    const double eps = graph.Number(roles.at("eps")).value_or(-1);
    const auto fits = [&](const char* role) {
      return roles.count(role) == 0 || graph.ShapeOf(roles.at(role)).rank() <= axes;
    };
    if (axes > 0 && eps >= 0 && fits("scale") && fits("bias") &&
        (roles.count("mean") == 0 || axes == LastAxesAveraged(graph, roles.at("mean"))) &&
        graph.ShapeOf(roles.at("x")) == graph.ShapeOf(last.output(0))) {
      const Name scale = roles.count("scale") > 0 ? roles.at("scale") : One(model);
      Node node = StandInFor(last, op, {roles.at("x"), scale});
      if (roles.count("bias") > 0) {
        node.add_input(roles.at("bias"));
      }
      SetAttribute("axis", &node)->set_i(-axes);
      SetAttribute("epsilon", &node)->set_f(static_cast<float>(eps));
      return {node};
    }
  }
  return {};
}

// The constant behind a value that has one number for each of the normalised elements or channels,
// or "". A GroupNormalization takes a list, which the constant is reshaped to.
Name WeightsFor(const Node& norm, const Name& value, const GraphIndex& graph, Model* model) {
  const Shape& x = graph.ShapeOf(norm.input(0));
  const Shape& shape = graph.ShapeOf(value);
  if (OpOf(norm) != "GroupNormalization") {
    const int axis = operators::AxisOf(AttributesOf(norm).Int("axis", -1), x.rank());
    return model->FindConstant(value) != nullptr && shape == x.Sub(axis) ? value : "";
  }
  const Node* const view = graph.MakerOf(value);
  const bool is_view = view != nullptr && IsOneOf(OpOf(*view), {"Reshape", "Unsqueeze"});
  Name source = is_view ? view->input(0) : value;
  if (shape.rank() > x.rank() || shape.Trimmed() != Shape::Filled(x.rank() - 1, 1).With(0, x[1]) ||
      model->FindConstant(source) == nullptr || !graph.HasOneReader(source)) {
    return "";
  }
  Tensor& weights = model->constants.at(source).value;
  weights = weights.Reshape({x[1]});
  return source;
}

}  // namespace

Nodes AsLayerNormalization(const Node& last, const GraphIndex& graph, Model* model) {
  static const Pattern kLayerNorm = LayerNormPattern();
  return NormalizationFor("LayerNormalization", kLayerNorm, last, graph, model);
}

Nodes AsRmsNormalization(const Node& last, const GraphIndex& graph, Model* model) {
  static const Pattern kRmsNorm =
      Normalized(Anything("x"), MeanOf(Square(Anything("x")), "variance"));
  return NormalizationFor("RMSNormalization", kRmsNorm, last, graph, model);
}

Nodes AsGroupNormalization(const Node& last, const GraphIndex& graph, Model* model) {
  static const Pattern kByGroups = Operator(
      "Reshape", {Operator("InstanceNormalization",
                           {Operator("Reshape", {Anything("x"), Anything("groups")}).Named("rows"),
                            Anything("scale"), Anything("bias")})
                      .Named("norm")});
  const std::vector<Roles> matches = graph.Matches(kByGroups, last.output(0));
  if (matches.empty()) {
    return {};
  }
  const Roles& roles = matches[0];
  const Shape& x = graph.ShapeOf(roles.at("x"));
  const Shape& rows = graph.ShapeOf(roles.at("rows"));
  if (x != graph.ShapeOf(last.output(0)) || x.rank() < 2 || x.count() == 0 || rows[0] != x[0] ||
      x[1] % rows[1] != 0 || !model->Setting(roles.at("groups")).defined() ||
      !model->IsFrozenAt(1, roles.at("scale")) || !model->IsFrozenAt(0, roles.at("bias"))) {
    return {};
  }
  const auto channels = [&](double number) {
    return model->AddConstant(Tensor::Full({x[1]}, ElementType::kFloat32, number));
  };
  Node node = StandInFor(last, "GroupNormalization", {roles.at("x"), channels(1), channels(0)});
  SetAttribute("num_groups", &node)->set_i(rows[1]);
  SetAttribute("epsilon", &node)
      ->set_f(AttributesOf(*graph.MakerOf(roles.at("norm"))).Float("epsilon", 1e-5F));
  return {node};
}

Nodes AsAffineNormalization(const Node& last, const GraphIndex& graph, Model* model) {
  const bool scales = OpOf(last) == "Mul";
  for (int side = 0; side < 2 && (scales || OpOf(last) == "Add"); ++side) {
    const Node* const norm = graph.MakerOf(last.input(side));
    const bool has_room = norm != nullptr && norm->output_size() == 1 &&
                          graph.HasOneReader(last.input(side)) &&
                          (IsOneOf(OpOf(*norm), {"GroupNormalization", "LayerNormalization"}) ||
                           (scales && OpOf(*norm) == "RMSNormalization")) &&
                          (InputOf(*norm, 2).empty() || model->IsFrozenAt(0, norm->input(2))) &&
                          (!scales || model->IsFrozenAt(1, norm->input(1)));
    const Name weights = has_room ? WeightsFor(*norm, last.input(1 - side), graph, model) : "";
    if (!weights.empty()) {
      Node node = *norm;
      SetInput(scales ? 1 : 2, weights, &node);
      node.set_output(0, last.output(0));
      return {node};
    }
  }
  return {};
}

}  // namespace caffe::from_onnx
