#include "exchange/import/required_shapes.hpp"

#include <optional>

#include "base/error.hpp"

namespace caffe::from_onnx {
namespace {

// Axes that are tried together.
enum class AxisKind { kFixedBatch, kOpenBatch, kFixedChannels, kFixedLength, kOpenLength };

AxisKind KindOfAxis(const ModelInput& input, int axis) {
  const bool open = axis >= input.declared.rank() || input.declared[axis] == kOpenSize;
  if (axis == 0) {
    return open ? AxisKind::kOpenBatch : AxisKind::kFixedBatch;
  }
  if (open) {
    return AxisKind::kOpenLength;
  }
  return axis == 1 ? AxisKind::kFixedChannels : AxisKind::kFixedLength;
}

// With each such axis `factor` times as long, plus `extra`; nothing if that import fails.
std::optional<std::string> OutlineIfGrown(std::vector<ModelInput> inputs, AxisKind kind, int factor,
                                          int extra, Outliner outline_for) {
  for (ModelInput& input : inputs) {
    for (int axis = 0; axis < input.shape.rank(); ++axis) {
      if (KindOfAxis(input, axis) == kind) {
        input.shape[axis] = input.shape[axis] * factor + extra;
      }
    }
  }
  try {
    return outline_for(inputs);
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool DependsOn(AxisKind kind, const std::vector<ModelInput>& inputs, const std::string& outline,
               Outliner outline_for) {
  const std::optional<std::string> doubled = OutlineIfGrown(inputs, kind, 2, 0, outline_for);
  // The model's constants may hold these two. The layers pass on any batch, and check the channels.
  if (kind == AxisKind::kFixedBatch || kind == AxisKind::kFixedChannels) {
    return doubled.value_or(outline) != outline;
  }
  // Padding may depend on whether a size is even.
  return doubled != outline ||
         (kind != AxisKind::kOpenBatch &&
          OutlineIfGrown(inputs, kind, 1, 1, outline_for).value_or(outline) != outline);
}

}  // namespace

std::map<std::string, Shape> RequiredShapes(const std::vector<ModelInput>& inputs,
                                            const std::string& outline, Outliner outline_for) {
  std::map<AxisKind, bool> matters;
  std::map<std::string, Shape> required;
  for (const ModelInput& input : inputs) {
    for (int axis = 0; axis < input.shape.rank(); ++axis) {
      const AxisKind kind = KindOfAxis(input, axis);
      if (matters.count(kind) == 0) {
        matters[kind] = DependsOn(kind, inputs, outline, outline_for);
      }
      if (matters[kind]) {
        const auto entry = required.emplace(input.name, Shape::Filled(input.shape.rank(), 0)).first;
        entry->second[axis] = input.shape[axis];
      }
    }
  }
  return required;
}

}  // namespace caffe::from_onnx
