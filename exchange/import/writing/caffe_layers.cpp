#include "exchange/import/writing/caffe_layers.hpp"

#include <algorithm>
#include <cmath>

#include "base/check.hpp"
#include "exchange/layer_options.hpp"
#include "io/weights/blob_proto.hpp"
#include "layers/operators/node.hpp"

namespace caffe::from_onnx {
namespace {

using operators::AxisOf;

// The pad at both ends of each spatial axis, if those are alike at every size.
std::optional<Shape> EvenPads(const NodeView& node, const Shape& kernel) {
  const int axes = kernel.rank();
  const std::string rule = node.has("auto_pad") ? node.String("auto_pad") : "NOTSET";
  if (rule.rfind("SAME", 0) != 0) {
    const Shape pads =
        rule == "VALID" ? Shape::Filled(2 * axes, 0) : node.Sizes("pads", 2 * axes, 0, 0);
    return pads.Sub(0, axes) == pads.Sub(axes) ? std::optional(pads.Sub(axes)) : std::nullopt;
  }
  Shape pads;
  for (int axis = 0; axis < axes; ++axis) {
    const int64_t total = node.Sizes("dilations", axes, 1, 1)[axis] * (kernel[axis] - 1);
    if (total % 2 != 0 || node.Sizes("strides", axes, 1, 1)[axis] != 1) {
      return std::nullopt;
    }
    pads.Append(total / 2);
  }
  return pads;
}

std::string WindowOptions(const NodeView& node, const Shape& kernel, const Shape& pads) {
  return SpatialOption("kernel_size", "kernel", kernel, 0) +
         SpatialOption("stride", "stride", node.Sizes("strides", kernel.rank(), 1, 1), 1) +
         SpatialOption("pad", "pad", pads, 0) +
         SpatialOption("dilation", "", node.Sizes("dilations", kernel.rank(), 1, 1), 1);
}

Drafts AsConvolution(const NodeView& node) {
  const bool transposed = node.op() == "ConvTranspose";
  if (!node.IsWeight(1) || (node.has_input(2) && !node.IsWeight(2)) || node.has("output_shape")) {
    return {};
  }
  const Shape kernel = node.shape(1).Sub(2);
  const std::optional<Shape> pads = EvenPads(node, kernel);
  if (!pads ||
      node.Sizes("output_padding", kernel.rank(), 0, 0) != Shape::Filled(kernel.rank(), 0)) {
    return {};
  }
  const int64_t groups = node.Int("group", 1);
  const std::string options =
      fmt::format("num_output: {} group: {} bias_term: {} {} weight_filler {{ type: 'msra' }}",
                  transposed ? node.shape(1)[1] * groups : node.shape(1)[0], groups,
                  node.has_input(2), WindowOptions(node, kernel, *pads));
  return {node.Layer(transposed ? "Deconvolution" : "Convolution", options, {1, 2})};
}

// The weights keep the shape that they came in. A Gemm of more axes is a MatMul with its bias.
Drafts AsInnerProduct(const NodeView& node) {
  if (!node.IsWeight(1) || node.shape(1).rank() != 2 || node.rank() < 2 || node.Flag("transA") ||
      node.Float("alpha", 1) != 1) {
    return {};
  }
  const bool rows_are_outputs = node.Flag("transB");
  const int64_t outputs = node.shape(1)[rows_are_outputs ? 0 : 1];
  if (node.has_input(2) &&
      (!node.IsWeight(2) || node.shape(2) != Shape{outputs} || node.Float("beta", 1) != 1)) {
    return {};
  }
  const std::string options = fmt::format(
      "num_output: {} axis: {} bias_term: {} transpose: {} weight_filler {{ type: 'xavier' }}",
      outputs, node.op() == "Gemm" && node.rank() == 2 ? 1 : -1, node.has_input(2),
      !rows_are_outputs);
  return {node.Layer("InnerProduct", options, {1, 2})};
}

Drafts AsPooling(const NodeView& node) {
  const bool is_max = node.op().find("Max") != std::string::npos;
  const std::string method = is_max ? "pool: MAX " : "pool: AVE ";
  if (node.rank() != 4) {
    return {};
  }
  if (node.op().rfind("Global", 0) == 0) {
    return {node.Layer("Pooling", method + "global_pooling: true")};
  }
  const Shape kernel = node.Sizes("kernel_shape", 2, 0, 1);
  const Shape strides = node.Sizes("strides", 2, 1, 1);
  const std::optional<Shape> pads = EvenPads(node, kernel);
  const bool rounds_up = node.Flag("ceil_mode");
  for (const int axis : {0, 1}) {
    if (!pads || (*pads)[axis] >= kernel[axis] || node.Sizes("dilations", 2, 1, 1)[axis] != 1 ||
        (!is_max && (*pads)[axis] > 0 && !node.Flag("count_include_pad")) ||
        (rounds_up && strides[axis] > kernel[axis])) {
      return {};
    }
  }
  const bool may_round = strides != Shape{1, 1};
  return {node.Layer("Pooling", method + WindowOptions(node, kernel, *pads) +
                                    (may_round && !rounds_up ? "round_mode: FLOOR" : ""))};
}

Drafts AsGlobalAverage(const NodeView& node) {
  if (node.rank() != 4 || !node.Setting(1).defined() || !node.Flag("keepdims", true)) {
    return {};
  }
  const Shape axes = operators::AxesOf(node.Setting(1).ToVector<int64_t>(), 4);
  return axes == Shape{2, 3} || axes == Shape{3, 2}
             ? Drafts{node.Layer("Pooling", "pool: AVE global_pooling: true")}
             : Drafts();
}

bool AreWeights(const NodeView& node, const std::vector<int>& inputs, const Shape& shape) {
  return std::all_of(inputs.begin(), inputs.end(),
                     [&](int input) { return node.IsWeight(input) && node.shape(input) == shape; });
}

// In the TRAIN phase it measures the batch, as the original did.
Drafts AsBatchNorm(const NodeView& node) {
  if (node.rank() < 2 || !AreWeights(node, {1, 2, 3, 4}, {node.shape(0)[1]})) {
    return {};
  }
  const float momentum = node.Float("momentum", 0.9F);
  const bool moves = momentum > 0 && momentum < 1;
  Draft statistics = node.Layer("BatchNorm",
                                fmt::format("eps: {} moving_average_fraction: {}",
                                            node.Float("epsilon", 1e-5F), moves ? momentum : 0.9F),
                                {3, 4});
  // Caffe keeps running sums. They get the total that a long run gives them, as a power of two so
  // that nothing is rounded.
  statistics.weight_factor = std::exp2(std::round(-std::log2(moves ? 1 - momentum : 0.1)));
  statistics.weights.emplace_back();
  statistics.weight_shapes = {node.shape(3), node.shape(4), {1}};
  return node.Flag("training_mode")
             ? Drafts()
             : Drafts{statistics, node.Layer("Scale", "bias_term: true", {1, 2})};
}

Drafts AsRowNorm(const NodeView& node) {
  const bool by_groups = node.op() != "LayerNormalization";
  const int axis = AxisOf(by_groups ? 1 : node.Int("axis", -1), node.rank());
  const bool affine = !node.model.IsFrozenAt(1, node.node.input(1)) ||
                      (node.has_input(2) && !node.model.IsFrozenAt(0, node.node.input(2)));
  const Shape shape = by_groups ? Shape{node.shape(0)[1]} : node.shape(0).Sub(axis);
  if (affine && !AreWeights(node, {1, 2}, shape)) {
    return {};
  }
  const std::string options =
      fmt::format("eps: {} affine: {} ", node.Float("epsilon", 1e-5F), affine) +
      (by_groups ? fmt::format("num_groups: {}", node.Int("num_groups", shape[0]))
                 : fmt::format("axis: {}", axis - node.rank()));
  return {node.Layer(by_groups ? "GroupNorm" : "LayerNorm", options,
                     affine ? std::vector{1, 2} : std::vector<int>())};
}

Drafts AsLrn(const NodeView& node) {
  if (node.rank() != 4 || node.Int("size") % 2 == 0) {
    return {};
  }
  return {node.Layer("LRN", fmt::format("local_size: {} alpha: {} beta: {} k: {}", node.Int("size"),
                                        node.Float("alpha", 1e-4F), node.Float("beta", 0.75F),
                                        node.Float("bias", 1)))};
}

Drafts AsClip(const NodeView& node) {
  const auto bound = [&](int input, double fallback) {
    const double given = node.Setting(input).count() == 1 && node.Setting(input).defined()
                             ? node.Setting(input).Item()
                             : NAN;
    return static_cast<float>(node.has_input(input) ? given : fallback);
  };
  const float low = bound(1, -HUGE_VAL);
  const float high = bound(2, HUGE_VAL);
  if (low == 0 && high == HUGE_VALF) {
    return {node.Layer("ReLU")};
  }
  return std::isfinite(low) && std::isfinite(high) && low <= high
             ? Drafts{node.Layer("Clip", fmt::format("min: {} max: {}", low, high))}
             : Drafts();
}

Drafts AsPrelu(const NodeView& node) {
  if (node.rank() < 2 || !node.IsWeight(1)) {
    return {};
  }
  const int64_t count = node.shape(1).count();
  const Shape by_channel = Shape::Filled(node.rank() - 1, 1).With(0, node.shape(0)[1]);
  if (count != 1 && node.shape(1).Trimmed() != by_channel) {
    return {};
  }
  Draft draft = node.Layer("PReLU", fmt::format("channel_shared: {}", count == 1), {1});
  draft.weight_shapes = {count == 1 ? Shape() : Shape{count}};
  return {draft};
}

// It drops in the TRAIN phase, whichever mode the model was exported in.
Drafts AsDropout(const NodeView& node) {
  const bool settled = (!node.has_input(1) || node.Setting(1).defined()) &&
                       (!node.has_input(2) || node.Setting(2).defined());
  const auto ratio = static_cast<float>(node.Setting(1).defined() ? node.Setting(1).Item() : 0.5);
  return settled && ratio > 0 && ratio < 1
             ? Drafts{node.Layer("Dropout", fmt::format("dropout_ratio: {}", ratio))}
             : Drafts();
}

Draft WithAllBottoms(const NodeView& node, Draft draft) {
  *draft.layer.mutable_bottom() = node.node.input();
  return draft;
}

bool AreAllActivations(const NodeView& node) {
  for (int i = 0; i < node.node.input_size(); ++i) {
    if (!node.IsActivation(i)) {
      return false;
    }
  }
  return node.node.input_size() > 1;
}

Drafts AsEltwise(const NodeView& node) {
  if (!AreAllActivations(node) || node.node.input_size() != 2) {
    return {};
  }
  const char* const operation =
      node.op() == "Mul" ? "operation: PROD" : (node.op() == "Sub" ? "coeff: [1, -1]" : "");
  const char* const broadcast = node.shape(1).rank() != node.rank() ? " broadcast: true" : "";
  return {WithAllBottoms(node, node.Layer("Eltwise", operation + std::string(broadcast)))};
}

Drafts AsConcat(const NodeView& node) {
  const std::string options = fmt::format("axis: {}", node.Int("axis"));
  return AreAllActivations(node) ? Drafts{WithAllBottoms(node, node.Layer("Concat", options))}
                                 : Drafts();
}

Drafts AsReshape(const NodeView& node) {
  if (!node.Setting(1).defined() || node.Setting(1).count() == 0) {
    return {};
  }
  const Integers sizes = node.Setting(1).ToVector<int64_t>();
  return {node.Layer("Reshape", "shape {" + Repeated("dim", {sizes.begin(), sizes.end()}) + "}")};
}

Drafts AsAttentionLayer(const NodeView& node) {
  const bool is_plain = node.node.input_size() <= 4 && node.rank() == 4 &&
                        node.shape(1)[1] == node.shape(0)[1] && node.Float("softcap", 0) == 0 &&
                        (!node.has_input(3) ||
                         (node.shape(3).rank() > 0 && node.shape(3).end()[-1] == node.shape(1)[2]));
  if (!is_plain) {
    return {};
  }
  const auto dropout = node.model.attention_dropout.find(node.node.output(0));
  Draft draft = node.Layer(
      "Attention",
      fmt::format("project: false causal: {} dropout_ratio: {} {} {}", node.Flag("is_causal"),
                  dropout != node.model.attention_dropout.end() ? dropout->second : 0,
                  node.has("scale") ? fmt::format("scale: {}", node.Float("scale", 1)) : "",
                  node.has_input(3) ? "mask: SCORES" : ""));
  for (int input = 1; node.has_input(input); ++input) {
    draft.layer.add_bottom(node.node.input(input));
  }
  return {draft};
}

// For the layers that take an operator's attributes as they are.
Drafts As(const NodeView& node, const char* type, const char* field = nullptr, float value = 0) {
  return {node.Layer(type, field != nullptr ? fmt::format("{}: {}", field, value) : "")};
}

using Converter = Drafts (*)(const NodeView&);

const std::map<std::string, Converter>& Converters() {
  using View = const NodeView&;
  static const std::map<std::string, Converter> kConverters = {
      {"Abs", [](View x) { return As(x, "AbsVal"); }},
      {"Add", AsEltwise},
      {"Attention", AsAttentionLayer},
      {"AveragePool", AsPooling},
      {"BatchNormalization", AsBatchNorm},
      {"Clip", AsClip},
      {"Concat", AsConcat},
      {"Conv", AsConvolution},
      {"ConvTranspose", AsConvolution},
      {"Dropout", AsDropout},
      {"Elu", [](View x) { return As(x, "ELU", "alpha", x.Float("alpha", 1)); }},
      {"Exp", [](View x) { return As(x, "Exp"); }},
      {"Flatten",
       [](View x) { return x.Int("axis", 1) == 1 && x.rank() > 1 ? As(x, "Flatten") : Drafts(); }},
      {"Gelu",
       [](View x) {
         const bool by_tanh = x.Choice("approximate", {"none", "tanh"}) == "tanh";
         return Drafts{x.Layer("GELU", fmt::format("approximate: {}", by_tanh))};
       }},
      {"Gemm", AsInnerProduct},
      {"GlobalAveragePool", AsPooling},
      {"GlobalMaxPool", AsPooling},
      {"GroupNormalization", AsRowNorm},
      {"HardSwish", [](View x) { return As(x, "HardSwish"); }},
      {"InstanceNormalization", AsRowNorm},
      {"LRN", AsLrn},
      {"LayerNormalization", AsRowNorm},
      {"LeakyRelu",
       [](View x) { return As(x, "ReLU", "negative_slope", x.Float("alpha", 0.01F)); }},
      {"Log", [](View x) { return As(x, "Log"); }},
      {"MatMul", AsInnerProduct},
      {"MaxPool", AsPooling},
      {"Mul", AsEltwise},
      {"PRelu", AsPrelu},
      {"ReduceMean", AsGlobalAverage},
      {"Relu", [](View x) { return As(x, "ReLU"); }},
      {"Reshape", AsReshape},
      {"Sigmoid", [](View x) { return As(x, "Sigmoid"); }},
      {"Softmax",
       [](View x) {
         const int64_t axis = x.Int("axis", -1);
         return As(x, "Softmax", "axis",
                   static_cast<float>(x.rank() == 2 ? AxisOf(axis, 2) : axis));
       }},
      {"Softplus", [](View x) { return As(x, "BNLL"); }},
      {"Sub", AsEltwise},
      {"Sum", AsEltwise},
      {"Swish", [](View x) { return As(x, "Swish", "beta", x.Float("alpha", 1)); }},
      {"Tanh", [](View x) { return As(x, "TanH"); }},
      {"Transpose",
       [](View x) {
         const Integers order = x.Ints("perm");
         return order.empty()
                    ? Drafts()
                    : Drafts{x.Layer("Permute",
                                     Repeated("order", operators::AxesOf(order, x.rank())))};
       }},
  };
  return kConverters;
}

}  // namespace

bool NodeView::IsActivation(int input) const {
  if (!has_input(input) || model.FindConstant(node.input(input)) != nullptr) {
    return false;
  }
  const ValueOutline& x = outlines_.at(node.input(input));
  return x.foreseen == ShapeKnowledge::kShape && !IsInteger(x.type) &&
         x.type != ElementType::kFloat64 && x.shape.count() > 0;
}

bool NodeView::IsWeight(int input) const {
  const Constant* const constant = model.FindConstant(InputOf(node, input));
  return constant != nullptr && constant->value.count() > 0 &&
         (!IsInteger(constant->value.type()) || constant->value.quantization() != nullptr);
}

Draft NodeView::Layer(const char* type, const std::string& options,
                      const std::vector<int>& weights) const {
  Draft draft = {LayerWith(type, options)};
  draft.layer.add_bottom(node.input(0));
  draft.layer.add_top(node.output(0));
  for (const int input : weights) {
    if (has_input(input)) {
      draft.weights.push_back(node.input(input));
    }
  }
  if (const auto int8 = model.input_quantization.find(InputOf(node, 1));
      int8 != model.input_quantization.end()) {
    ToQuantizationProto(int8->second, draft.layer.mutable_input_quantization());
  }
  return draft;
}

Drafts CaffeLayersFor(const NodeView& node) {
  const auto converter = Converters().find(node.op());
  return converter != Converters().end() && node.node.output_size() == 1 && node.IsActivation(0)
             ? converter->second(node)
             : Drafts();
}

}  // namespace caffe::from_onnx
