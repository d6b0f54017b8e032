#include "exchange/export/downgrading.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "base/check.hpp"
#include "exchange/opset_changes.hpp"
#include "layers/operators/node.hpp"

namespace caffe::to_onnx {
namespace {

using operators::RemoveAttribute;
using operators::SetAttribute;

// Before the opset `since`, the operator does what `before` says, and lacks the attribute. With no
// `before`, the attribute makes no difference to the types that Doppio has.
struct LateAttribute {
  const char* op;
  const char* name;
  int since;
  const char* before;
};

constexpr LateAttribute kLateAttributes[] = {
    {"ArgMax", "select_last_index", 12, "0"},
    {"ArgMin", "select_last_index", 12, "0"},
    {"AveragePool", "dilations", 19, "1"},
    {"BatchNormalization", "training_mode", 14, "0"},
    {"Cast", "round_mode", 24, nullptr},
    {"Cast", "saturate", 19, nullptr},
    {"DequantizeLinear", "axis", 13, nullptr},
    {"DequantizeLinear", "block_size", 21, "0"},
    {"DequantizeLinear", "output_dtype", 23, "0"},
    {"Dropout", "seed", 12, nullptr},
    {"GRU", "layout", 14, "0"},
    {"GatherND", "batch_dims", 12, "0"},
    {"LSTM", "layout", 14, "0"},
    {"LpPool", "ceil_mode", 18, "0"},
    {"LpPool", "dilations", 18, "1"},
    {"QuantizeLinear", "axis", 13, nullptr},
    {"QuantizeLinear", "block_size", 21, "0"},
    {"QuantizeLinear", "output_dtype", 21, "0"},
    {"QuantizeLinear", "precision", 23, "0"},
    {"QuantizeLinear", "saturate", 19, nullptr},
    {"RNN", "layout", 14, "0"},
    {"Range", "stash_type", 27, nullptr},
    {"Reshape", "allowzero", 14, "0"},
    {"Resize", "antialias", 18, "0"},
    {"Resize", "axes", 18, ""},
    {"Resize", "keep_aspect_ratio_policy", 18, "stretch"},
    {"RoiAlign", "coordinate_transformation_mode", 16, "output_half_pixel"},
    {"ScatterElements", "reduction", 16, "none"},
    {"ScatterND", "reduction", 16, "none"},
};

// A value of an attribute that is newer than the attribute.
struct LateWord {
  const char* op;
  const char* name;
  int since;
  const char* word;
};

constexpr LateWord kLateWords[] = {
    {"Pad", "mode", 19, "wrap"},
    {"Resize", "coordinate_transformation_mode", 19, "half_pixel_symmetric"},
    {"ScatterElements", "reduction", 18, "max"},
    {"ScatterElements", "reduction", 18, "min"},
    {"ScatterND", "reduction", 18, "max"},
    {"ScatterND", "reduction", 18, "min"},
};

// Whether it is `text`, or a list of nothing else.
bool Says(const OperatorParameter::Attribute& attribute, const std::string& text) {
  const auto is_it = [&](int64_t number) { return std::to_string(number) == text; };
  if (attribute.has_s()) {
    return attribute.s() == text;
  }
  return attribute.has_i() ? is_it(attribute.i())
                           : std::all_of(attribute.ints().begin(), attribute.ints().end(), is_it);
}

void RemoveLateAttributes(Call* call, GraphWriter& graph) {
  for (const OperatorParameter::Attribute& attribute : call->param.attribute()) {
    for (const LateWord& each : kLateWords) {
      if (call->op() == each.op && attribute.name() == each.name && Says(attribute, each.word)) {
        graph.RequireOpset(each.since, fmt::format("the {} \"{}\"", each.name, each.word));
      }
    }
    for (const LateAttribute& each : kLateAttributes) {
      if (call->op() == each.op && attribute.name() == each.name && each.before != nullptr &&
          !Says(attribute, each.before)) {
        graph.RequireOpset(each.since, fmt::format("the attribute {} of {}", each.name, each.op));
      }
    }
  }
  for (const LateAttribute& each : kLateAttributes) {
    if (call->op() == each.op && graph.opset() < each.since) {
      RemoveAttribute(each.name, &call->param);
    }
  }
}

void RestoreSetting(const MovedSetting& moved, Call* call, GraphWriter& graph) {
  if (call->has_input(moved.input)) {
    const Tensor setting = std::exchange(call->inputs[moved.input], {}).constant;
    if (!setting.defined()) {
      graph.RequireOpset(moved.since,
                         fmt::format("{} with computed {}", moved.op, moved.attribute));
    }
    OperatorParameter::Attribute& attribute = *SetAttribute(moved.attribute, &call->param);
    if (!IsInteger(setting.type())) {
      attribute.set_f(static_cast<float>(setting.Item()));
    } else if (std::strcmp(moved.attribute, "axis") == 0) {
      attribute.set_i(static_cast<int64_t>(setting.Item()));
    } else {
      const std::vector<int64_t> list = setting.ToVector<int64_t>();
      attribute.mutable_ints()->Add(list.begin(), list.end());
    }
  }
  const bool does_nothing_without = call->attributes().Flag("noop_with_empty_axes") ||
                                    (call->op() == "Squeeze" && call->attributes().has("axes"));
  if (does_nothing_without && call->attributes().Ints("axes").empty()) {
    graph.RequireOpset(moved.since, call->op() + " over no axes");
  }
  RemoveAttribute("noop_with_empty_axes", &call->param);
}

// The rest is by operator.

void RequireForInputs(size_t first, int since, Call& call, GraphWriter& graph) {
  for (size_t i = first; i < call.inputs.size(); ++i) {
    if (call.has_input(i)) {
      graph.RequireOpset(since, fmt::format("input number {} of {}", i + 1, call.op()));
    }
  }
}

// In training mode a node has all three outputs, read or not.
void AddRunningStatistics(Call& call, GraphWriter& graph) {
  call.output_count = call.attributes().Flag("training_mode") ? 3 : call.output_count;
}

// Before opset 20, it ran along axis 1 by default.
void DowngradeDft(Call& call, GraphWriter& graph) {
  if (!call.has_input(2)) {
    call.inputs.resize(3);
    call.inputs[2] = ConstantOperand(Tensor::FromVector<int64_t>({}, {-2}));
  }
}

void DowngradeGridSample(Call& call, GraphWriter& graph) {
  if (!call.input(0).shape || call.input(0).shape->rank() != 4) {
    graph.RequireOpset(20, "GridSample of other than images");
  }
  const std::string mode = call.attributes().Choice("mode", {"linear", "nearest", "cubic"});
  if (graph.opset() < 20 && mode != "nearest") {
    SetAttribute("mode", &call.param)->set_s("bi" + mode);
  }
}

// ONNX's checker cannot expand it without the attribute.
void SpellOutDefaultAxes(Call& call, GraphWriter& graph) {
  if (!call.attributes().has("axes")) {
    const Shape axes = {0, 2, 3};
    SetAttribute("axes", &call.param)->mutable_ints()->Add(axes.begin(), axes.end());
  }
}

// Before opset 22, a window that starts in the padding at the end counted too.
void DowngradePooling(Call& call, GraphWriter& graph) {
  const operators::Attributes attributes = call.attributes();
  const int axes = static_cast<int>(attributes.Ints("kernel_shape").size());
  for (int axis = 0; axis < axes && attributes.Flag("ceil_mode"); ++axis) {
    const int64_t span = (attributes.Sizes("kernel_shape", axes, 0, 1)[axis] - 1) *
                         attributes.Sizes("dilations", axes, 1, 1)[axis];
    if (attributes.Sizes("pads", 2 * axes, 0, 0)[axes + axis] +
            attributes.Sizes("strides", axes, 1, 1)[axis] >
        span + 1) {
      graph.RequireOpset(22, "ceil_mode with a window that may start in the padding");
    }
  }
}

void DowngradePow(Call& call, GraphWriter& graph) {
  if (graph.opset() < 12) {
    call.inputs[1] = Converted(call.input(1), call.input(0).type, graph);
  }
}

void DowngradeQuantization(Call& call, GraphWriter& graph) {
  const std::optional<Shape>& scales = call.input(1).shape;
  if (!scales || (*scales != Shape() && *scales != Shape{1})) {
    graph.RequireOpset(13, "a scale for each channel");
  }
  for (const Operand& x : call.inputs) {
    if (x.type == ElementType::kInt16 || x.type == ElementType::kUint16) {
      graph.RequireOpset(21, "quantization to 16 bits");
    }
  }
}

// `allowzero` means nothing to sizes that are known not to be 0.
void DowngradeReshape(Call& call, GraphWriter& graph) {
  if (call.input(1).constant.defined()) {
    const std::vector<int64_t> sizes = call.input(1).constant.ToVector<int64_t>();
    if (std::count(sizes.begin(), sizes.end(), 0) == 0) {
      RemoveAttribute("allowzero", &call.param);
    }
  }
}

// Before opset 13, an input that is not used must still be given.
void DowngradeResize(Call& call, GraphWriter& graph) {
  call.inputs.resize(4);
  for (const int input : {1, 2}) {
    if (graph.opset() < 13 && !call.has_input(input)) {
      call.inputs[input] = ConstantOperand(Tensor::Empty({0}, ElementType::kFloat32));
    }
  }
}

void DowngradeRoiAlign(Call& call, GraphWriter& graph) {
  if (!call.attributes().has("coordinate_transformation_mode")) {
    graph.RequireOpset(16, "RoiAlign by half_pixel");
  }
}

// Before opset 13, it ran over all the axes from `axis` on.
void DowngradeSoftmax(Call& call, GraphWriter& graph) {
  const int64_t axis = call.attributes().Int("axis", -1);
  const std::optional<Shape>& shape = call.input(0).shape;
  if (axis != -1 && !(shape && axis == shape->rank() - 1)) {
    graph.RequireOpset(13, call.op() + " along another axis than the last");
  }
  SetAttribute("axis", &call.param)->set_i(axis);
}

// A node has an output for each part, read or not. Before opset 18, equal parts must come out even.
void DowngradeSplit(Call& call, GraphWriter& graph) {
  if (call.has_input(1)) {
    const std::optional<Shape>& sizes = call.input(1).shape;
    if (sizes && sizes->rank() == 1) {
      call.output_count = static_cast<int>(Value{"", *sizes}.Fixed(0));
    }
    RemoveAttribute("num_outputs", &call.param);
    return;
  }
  const int64_t parts = call.attributes().Int("num_outputs", call.output_count);
  DOPPIO_REQUIRE(parts >= call.output_count && parts <= (1 << 16), "it cannot have {} parts.",
                 parts);
  call.output_count = static_cast<int>(parts);
  const std::optional<Shape>& shape = call.input(0).shape;
  const int64_t size =
      shape ? (*shape)[operators::AxisOf(call.attributes().Int("axis", 0), shape->rank())] : kFree;
  if (size == kFree || size % parts != 0) {
    graph.RequireOpset(18, "Split into parts that may not be equal");
  }
  if (graph.opset() >= 18) {
    SetAttribute("num_outputs", &call.param)->set_i(parts);
  } else {
    RemoveAttribute("num_outputs", &call.param);
  }
}

using Downgrader = void (*)(Call&, GraphWriter&);

const std::map<std::string, Downgrader>& Downgraders() {
  static const std::map<std::string, Downgrader> kDowngraders = {
      {"Attention", [](Call& call, GraphWriter& graph) { RequireForInputs(6, 24, call, graph); }},
      {"AveragePool", DowngradePooling},
      {"BatchNormalization", AddRunningStatistics},
      {"DFT", DowngradeDft},
      {"DequantizeLinear", DowngradeQuantization},
      {"Dropout", [](Call& call, GraphWriter& graph) { RequireForInputs(2, 12, call, graph); }},
      {"GridSample", DowngradeGridSample},
      {"Hardmax", DowngradeSoftmax},
      {"LogSoftmax", DowngradeSoftmax},
      {"LpPool", DowngradePooling},
      {"MaxPool", DowngradePooling},
      {"MeanVarianceNormalization", SpellOutDefaultAxes},
      {"Pad", [](Call& call, GraphWriter& graph) { RequireForInputs(3, 18, call, graph); }},
      {"Pow", DowngradePow},
      {"QuantizeLinear", DowngradeQuantization},
      {"Reshape", DowngradeReshape},
      {"Resize", DowngradeResize},
      {"RoiAlign", DowngradeRoiAlign},
      {"Softmax", DowngradeSoftmax},
      {"Split", DowngradeSplit},
  };
  return kDowngraders;
}

}  // namespace

void Downgrade(Call* call, GraphWriter& graph) {
  if (const auto own = Downgraders().find(call->op()); own != Downgraders().end()) {
    own->second(*call, graph);
  }
  RemoveLateAttributes(call, graph);
  for (const MovedSetting& moved : kMovedSettings) {
    if (call->op() == moved.op && graph.opset() < moved.since) {
      RestoreSetting(moved, call, graph);
    }
  }
}

}  // namespace caffe::to_onnx
