#include "c/objective.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "c/status.hpp"
#include "c/tensors.hpp"
#include "exchange/cut.hpp"
#include "framework/layer_kinds.hpp"

namespace caffe::c {
namespace {

constexpr int kIgnoredLabel = -100;  // PyTorch's.

doppio_loss CheckedLoss(const doppio_loss& loss) {
  const int code = CodeIn(loss);
  DOPPIO_REQUIRE(code >= 0 && code <= DOPPIO_LOSS_MAE, "loss is {}, which is not a doppio_loss.",
                 code);
  return loss;
}

string ChooseOutput(const Model& model, const char* name) {
  if (name != nullptr) {
    return name;
  }
  const auto& outputs = model.output_names();
  const auto is_logits = [](const string* output) { return *output == "logits"; };
  DOPPIO_REQUIRE(outputs.size() == 1 || std::any_of(outputs.begin(), outputs.end(), is_logits),
                 "the model has {} outputs. Set `output` to the one that the loss reads.",
                 outputs.size());
  return outputs.size() == 1 ? *outputs[0] : "logits";
}

// Its type, or the name of its ONNX operator.
const string& OperationOf(const LayerParameter& layer) {
  return layer.operator_param().op().empty() ? layer.type() : layer.operator_param().op();
}

// The layer that computes a blob, passing over those that only pass on or reorder their input.
int ProducerOf(const NetParameter& net, string blob) {
  static const std::set<string> kViews = {"Cast",      "Dropout",  "Flatten", "Identity",
                                          "Permute",   "Reshape",  "Split",   "Squeeze",
                                          "Transpose", "Unsqueeze"};
  int index = net.layer_size() - 1;
  for (; index > 0; --index) {
    const LayerParameter& layer = net.layer(index);
    if (std::count(layer.top().begin(), layer.top().end(), blob) == 0) {
      continue;
    }
    if (kViews.count(OperationOf(layer)) == 0 || layer.bottom().empty()) {
      break;
    }
    blob = layer.bottom(0);
  }
  return index;
}

// The axis of a Softmax layer, or of ONNX's operator of that name.
int64_t SoftmaxAxisOf(const LayerParameter& layer) {
  for (const auto& attribute : layer.operator_param().attribute()) {
    if (attribute.name() == "axis") {
      return attribute.i();
    }
  }
  return layer.has_operator_param() ? -1 : layer.softmax_param().axis();
}

// Has a layer pass its bottom on unchanged.
void Bypass(int index, NetParameter* net) {
  LayerParameter& layer = *net->mutable_layer(index);
  if (layer.top(0) == layer.bottom(0)) {
    net->mutable_layer()->DeleteSubrange(index, 1);
    return;
  }
  LayerParameter split;
  split.set_name(layer.name());
  split.set_type("Split");
  split.add_bottom(layer.bottom(0));
  split.add_top(layer.top(0));
  layer = split;
}

// Appends a layer whose top has its name.
LayerParameter& AppendLayer(const char* type, const char* name, const vector<string>& bottoms,
                            NetParameter* net) {
  LayerParameter& layer = *net->add_layer();
  layer.set_type(type);
  layer.set_name(name);
  layer.mutable_bottom()->Add(bottoms.begin(), bottoms.end());
  layer.add_top(name);
  return layer;
}

void AppendMeanError(const string& output, bool squared, NetParameter* net) {
  AppendLayer("Operator", "fit.errors", {output, Objective::kTargets}, net)
      .mutable_operator_param()
      ->set_op("Sub");
  if (squared) {
    AppendLayer("Power", "fit.terms", {"fit.errors"}, net).mutable_power_param()->set_power(2);
  } else {
    AppendLayer("AbsVal", "fit.terms", {"fit.errors"}, net);
  }
  LayerParameter& mean = AppendLayer("Reduction", Objective::kLoss, {"fit.terms"}, net);
  mean.mutable_reduction_param()->set_operation(ReductionParameter::MEAN);
  mean.add_loss_weight(1);
}

vector<int64_t> SizesOtherThanOne(const Shape& shape) {
  vector<int64_t> sizes;
  std::remove_copy(shape.begin(), shape.end(), std::back_inserter(sizes), 1);
  return sizes;
}

}  // namespace

Objective::Objective(const Model& model, const doppio_train_options& options)
    : model_(model),
      loss_(CheckedLoss(options.loss)),
      output_(ChooseOutput(model, options.output)),
      layers_(CutAt(model.definition(), {output_})),
      shape_net_(layers_) {
  shape_net_.ShareTrainedLayersWith(&model.net());
  const LayerParameter& producer = layers_.layer(ProducerOf(layers_, output_));
  DOPPIO_REQUIRE(
      !IsInteger(shape_net_.blob(output_).type()) && !IsKind(producer, LayerKind::kGivesIndices),
      "\"{}\" holds whole numbers, which have no gradient. Set `output` to the scores.", output_);
  if (loss_ != DOPPIO_LOSS_CROSS_ENTROPY) {
    DOPPIO_REQUIRE(options.class_axis == 0, "class_axis is set, but is only for cross-entropy.");
    return;
  }
  class_axis_ = ClassAxis(options.class_axis);
}

int Objective::ClassAxis(int given) const {
  const Shape& shape = output_shape();
  const LayerParameter& producer = layers_.layer(ProducerOf(layers_, output_));
  const bool is_softmax = OperationOf(producer) == "Softmax";
  const Shape& scores = shape_net_.blob(producer.top(0)).dims();
  const int softmax_axis = is_softmax ? scores.Axis(SoftmaxAxisOf(producer)) : 0;
  const bool has_softmax_shape = is_softmax && scores == shape;

  const int usual = has_softmax_shape ? softmax_axis : shape.rank() == 3 ? 2 : 1;
  const int axis = given == 0 ? usual : At("class_axis", [&] { return shape.Axis(given); });
  DOPPIO_REQUIRE(axis < shape.rank() && shape[axis] >= 2,
                 "cross-entropy needs a score for each class along axis {}, but \"{}\" is {}. For "
                 "one score, use binary cross-entropy.",
                 axis, output_, shape);
  DOPPIO_REQUIRE(!is_softmax || shape[axis] == scores[softmax_axis],
                 "\"{}\" is {}, and comes from a Softmax over {} classes, so they are not along "
                 "axis {}. Set class_axis to theirs.",
                 output_, shape, scores[softmax_axis], axis);
  return axis;
}

NetParameter Objective::Definition() const {
  NetParameter net = layers_;
  const int producer = ProducerOf(net, output_);
  const string last = OperationOf(net.layer(producer));
  DOPPIO_REQUIRE(last != "Softmax" || loss_ != DOPPIO_LOSS_BINARY_CROSS_ENTROPY,
                 "\"{}\" comes from a Softmax, so its loss is cross-entropy.", output_);
  if ((last == "Softmax" && loss_ == DOPPIO_LOSS_CROSS_ENTROPY) ||
      (last == "Sigmoid" && loss_ == DOPPIO_LOSS_BINARY_CROSS_ENTROPY)) {
    Bypass(producer, &net);
  }
  const Shape shape = TargetShape();
  BlobShape& declared =
      *AppendLayer("Input", kTargets, {}, &net).mutable_input_param()->add_shape();
  declared.mutable_dim()->Add(shape.begin(), shape.end());
  if (loss_ == DOPPIO_LOSS_CROSS_ENTROPY) {
    LayerParameter& loss = AppendLayer("SoftmaxWithLoss", kLoss, {output_, kTargets}, &net);
    loss.mutable_softmax_param()->set_axis(class_axis_);
    loss.mutable_loss_param()->set_ignore_label(kIgnoredLabel);
  } else if (loss_ == DOPPIO_LOSS_BINARY_CROSS_ENTROPY) {
    LayerParameter& loss = AppendLayer("SigmoidCrossEntropyLoss", kLoss, {output_, kTargets}, &net);
    loss.mutable_loss_param()->set_normalize(true);
  } else {
    AppendMeanError(output_, /*squared=*/loss_ == DOPPIO_LOSS_MSE, &net);
  }
  return net;
}

Tensor Objective::CheckedTargets(const Tensor& targets) {
  model_.Feed(&shape_net_);
  shape_net_.Reshape();
  return CheckingArguments([&] {
    const Shape needed = TargetShape();
    DOPPIO_REQUIRE(SizesOtherThanOne(targets.shape()) == SizesOtherThanOne(needed),
                   "the targets have the shape {}, but need {}: for these inputs, \"{}\" is {}.",
                   targets.shape(), needed, output_, output_shape());
    DOPPIO_REQUIRE(needed.count() > 0, "the batch is empty.");
    const Tensor values = Converted(targets, ElementType::kFloat32);
    CheckValues(values.ToVector<float>());
    return values.Reshape(needed);
  });
}

Shape Objective::TargetShape() const {
  const Shape& shape = output_shape();
  if (loss_ != DOPPIO_LOSS_CROSS_ENTROPY) {
    return shape;
  }
  return shape.Sub(0, shape.Axis(class_axis_)).Append(shape.Sub(class_axis_ + 1));
}

void Objective::CheckValues(const vector<float>& targets) const {
  for (const float value : targets) {
    DOPPIO_REQUIRE(std::isfinite(value), "the targets have the value {}.", value);
    if (loss_ == DOPPIO_LOSS_CROSS_ENTROPY) {
      const int64_t classes = output_shape()[class_axis_];
      DOPPIO_REQUIRE(
          value == kIgnoredLabel || (value >= 0 && value < classes && value == std::floor(value)),
          "the targets have the label {}, but the {} classes are numbered from 0 to {}.", value,
          classes, classes - 1);
    } else if (loss_ == DOPPIO_LOSS_BINARY_CROSS_ENTROPY) {
      DOPPIO_REQUIRE(value >= 0 && value <= 1,
                     "the targets have the value {}, but binary cross-entropy needs 0 to 1.",
                     value);
    }
  }
}

}  // namespace caffe::c
