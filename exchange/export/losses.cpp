#include <cfloat>

#include "base/check.hpp"
#include "exchange/axes.hpp"
#include "exchange/export/layer_view.hpp"
#include "io/file.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/blob_proto.hpp"
#include "layers/loss/loss_layer.hpp"
#include "layers/loss/normalization.hpp"
#include "layers/loss/soft_targets.hpp"

namespace caffe::to_onnx {
namespace {

// Scores, and 1 at each label that is not ignored and 0 elsewhere: both (outer, classes, inner).
struct Labelled {
  Value scores;
  Name is_label;
};

template <typename Options>
Name WithoutIgnored(const Name& x, const Name& labels, const Options& options, GraphWriter& graph) {
  if (!options.has_ignore_label()) {
    return x;
  }
  const Name ignored = graph.Op("Equal", {labels, graph.Scalar(options.ignore_label())});
  return graph.Op("Where", {ignored, graph.Scalar(0), x});
}

// The classes are on the axes of the scores in [first, last).
template <typename Options>
Labelled LabelledScores(const LayerView& layer, int first, int last, const Options& options,
                        GraphWriter& graph) {
  const Value& x = layer.x();
  Value scores = graph.ReplaceAxes(x, last, x.rank(), {x.Merged(last)});
  scores = graph.ReplaceAxes(scores, first, last, {x.Merged(first, last)});
  scores = graph.ReplaceAxes(scores, 0, first, {x.Merged(0, first)});
  const Value one_class = {graph.Slice(scores.name, 1, 0, 1), scores.shape.With(1, 1)};
  const Name labels = graph.ReshapeLike(layer.bottoms[1], one_class);
  const Tensor classes = Tensor::FromVector({scores.Fixed(1), 1}, Positions(0, scores.Fixed(1)));
  const Name matches =
      graph.Op("Equal", {labels, graph.Constant(classes.To(ElementType::kFloat32))});
  return {scores, WithoutIgnored(graph.Cast(matches), labels, options, graph)};
}

Labelled LabelledRows(const LayerView& layer, GraphWriter& graph) {
  return LabelledScores(layer, 1, layer.x().rank(), LossParameter(), graph);
}

Name AtLeast(const Name& x, double floor, GraphWriter& graph) {
  return graph.Op("Max", {x, graph.Scalar(floor)});
}

Name SumOfProducts(const Name& a, const Name& b, GraphWriter& graph) {
  return graph.SumAll(graph.Op("Mul", {a, b}));
}

Name CrossEntropy(const Name& weights, const Name& probabilities, double floor,
                  GraphWriter& graph) {
  const Name logarithms = graph.Op("Log", {AtLeast(probabilities, floor, graph)});
  return graph.Op("Neg", {SumOfProducts(weights, logarithms, graph)});
}

Name PerItem(const Name& sum, const LayerView& layer, GraphWriter& graph) {
  return graph.Op("Div", {sum, graph.Count(layer.x(), 0, 1)});
}

// `targets` has the batch first, and one element for each target. `valid` sums to their number,
// which counts as `least` or more.
Name Normalized(const Name& sum, const LossParameter& param,
                LossParameter::NormalizationMode fallback, const Value& targets, const Name& valid,
                GraphWriter& graph, double least = 1) {
  const LossParameter::NormalizationMode mode = NormalizationOf(param, fallback);
  switch (mode) {
    case LossParameter::VALID:
      return graph.Op("Div", {sum, AtLeast(graph.SumAll(valid), least, graph)});
    case LossParameter::FULL:
      return graph.Op("Div", {sum, graph.Count(targets, 0, targets.rank())});
    case LossParameter::BATCH_SIZE:
      return graph.Op("Div", {sum, graph.Count(targets, 0, 1)});
    default:
      return graph.Affine(sum, 1 / FixedDivisor(param, mode, 1, 1), 0);
  }
}

// `is_label` is as in Labelled.
Name ClassWeighted(const Name& is_label, const google::protobuf::RepeatedField<float>& weights,
                   GraphWriter& graph) {
  if (weights.empty()) {
    return is_label;
  }
  const Tensor column =
      Tensor::FromVector<float>({weights.size(), 1}, {weights.begin(), weights.end()});
  return graph.Op("Mul", {is_label, graph.Constant(column)});
}

Name Smoothed(const Name& is_label, int64_t classes, double smoothing, GraphWriter& graph) {
  if (smoothing == 0) {
    return is_label;
  }
  const Name counted = graph.Reduce("ReduceSum", is_label, {1}, true);
  return graph.Op("Add", {graph.Affine(is_label, 1 - smoothing, 0),
                          graph.Affine(counted, smoothing / classes, 0)});
}

// The loss, then the probabilities. `gains`, if given, mixes the labels.
Names SoftmaxLoss(const LayerView& layer, int class_axis, const Name& gains, double floor,
                  GraphWriter& graph) {
  const LossParameter& param = layer.param.loss_param();
  const int axis = layer.x().shape.Axis(class_axis);
  const auto [scores, is_label] = LabelledScores(layer, axis, axis + 1, param, graph);
  const Value probabilities = {graph.Softmax(scores, 1), scores.shape};
  const Name smooth = Smoothed(is_label, scores.Fixed(1), param.label_smoothing(), graph);
  const Name weights = gains.empty() ? ClassWeighted(smooth, ClassLossWeights(param), graph)
                                     : graph.Op("MatMul", {gains, is_label});
  const Name sum = CrossEntropy(weights, probabilities.name, floor, graph);
  const Value valid = {
      graph.Reduce("ReduceSum", ClassWeighted(is_label, param.class_weight(), graph), {1}, true),
      scores.shape.With(1, 1)};
  return {Normalized(sum, param, LossParameter::VALID, valid, valid.name, graph,
                     ClassWeightLowerBound(param)),
          graph.ReshapeLike(probabilities, layer.x())};
}

Names ExportSoftmaxWithLoss(const LayerView& layer, GraphWriter& graph) {
  return SoftmaxLoss(layer, layer.param.softmax_param().axis(), "", FLT_MIN, graph);
}

Value GainMatrix(const LayerView& layer, GraphWriter& graph) {
  if (layer.bottoms.size() == 3) {
    return layer.bottoms[2];
  }
  const std::string& source = layer.param.infogain_loss_param().source();
  BlobProto stored;
  ReadBinaryProto(FindFile(source, layer.param.source_location().file()), &stored);
  const Tensor matrix = DataOf(stored).To(ElementType::kFloat32);
  return {graph.Constant(matrix, "gains"), matrix.shape()};
}

Names ExportInfogainLoss(const LayerView& layer, GraphWriter& graph) {
  const int axis = layer.x().shape.Axis(layer.param.infogain_loss_param().axis());
  const int64_t classes = layer.x().Fixed(axis);
  const Name matrix = graph.Reshape(GainMatrix(layer, graph), {classes, classes}).name;
  return SoftmaxLoss(layer, axis, graph.Op("Transpose", {matrix}), kLOG_THRESHOLD, graph);
}

Names ExportMultinomialLogisticLoss(const LayerView& layer, GraphWriter& graph) {
  const auto [scores, is_label] = LabelledRows(layer, graph);
  return {PerItem(CrossEntropy(is_label, scores.name, kLOG_THRESHOLD, graph), layer, graph)};
}

Names ExportHingeLoss(const LayerView& layer, GraphWriter& graph) {
  const auto [scores, is_label] = LabelledRows(layer, graph);
  const Name signed_scores = graph.Op("Mul", {graph.Affine(is_label, -2, 1), scores.name});
  const Name violations = graph.Op("Relu", {graph.Affine(signed_scores, 1, 1)});
  const bool squared = layer.param.hinge_loss_param().norm() == HingeLossParameter::L2;
  const Name sum =
      squared ? SumOfProducts(violations, violations, graph) : graph.SumAll(violations);
  return {PerItem(sum, layer, graph)};
}

Name BottomLikeFirst(const LayerView& layer, int index, GraphWriter& graph) {
  return graph.ReshapeLike(layer.bottoms[index], layer.x());
}

Name Offsets(const LayerView& layer, GraphWriter& graph) {
  return graph.Op("Sub", {layer.x().name, BottomLikeFirst(layer, 1, graph)});
}

Names ExportEuclideanLoss(const LayerView& layer, GraphWriter& graph) {
  const Name offsets = Offsets(layer, graph);
  return {PerItem(graph.Affine(SumOfProducts(offsets, offsets, graph), 0.5, 0), layer, graph)};
}

Names ExportSmoothL1Loss(const LayerView& layer, GraphWriter& graph) {
  const auto weighted = [&](const Name& x, size_t index) {
    return index < layer.bottoms.size() ? graph.Op("Mul", {x, BottomLikeFirst(layer, index, graph)})
                                        : x;
  };
  const double sigma = layer.param.smooth_l1_loss_param().sigma();
  const Name size = graph.Op("Abs", {weighted(Offsets(layer, graph), 2)});
  const Name near = graph.Op("Min", {size, graph.Scalar(1 / (sigma * sigma))});
  const Name curve = graph.Affine(graph.Op("Mul", {near, near}), sigma * sigma / 2, 0);
  const Name penalty = graph.Op("Add", {curve, graph.Op("Sub", {size, near})});
  return {PerItem(graph.SumAll(weighted(penalty, 3)), layer, graph)};
}

Names ExportContrastiveLoss(const LayerView& layer, GraphWriter& graph) {
  const ContrastiveLossParameter& param = layer.param.contrastive_loss_param();
  const Name offsets = Offsets(layer, graph);
  const Name squares = graph.Reduce("ReduceSum", graph.Op("Mul", {offsets, offsets}),
                                    AxesBetween(1, layer.x().rank()), false);
  const Name distances = param.legacy_version() ? squares : graph.Op("Sqrt", {squares});
  const Name gaps = graph.Op("Relu", {graph.Affine(distances, -1, param.margin())});
  const Name apart = param.legacy_version() ? gaps : graph.Op("Mul", {gaps, gaps});
  const Name labels = graph.Reshape(layer.bottoms[2], {layer.x().shape[0]}).name;
  const Name dissimilar = graph.Op("Less", {graph.Op("Abs", {labels}), graph.Scalar(1)});
  const Name sum = graph.SumAll(graph.Op("Where", {dissimilar, apart, squares}));
  return {PerItem(graph.Affine(sum, 0.5, 0), layer, graph)};
}

Names ExportSigmoidCrossEntropyLoss(const LayerView& layer, GraphWriter& graph) {
  const LossParameter& param = layer.param.loss_param();
  DOPPIO_REQUIRE(!param.balance_classes(), "balance_classes is not exported.");
  const Value& x = layer.x();
  const Name targets = BottomLikeFirst(layer, 1, graph);
  const Name labels = graph.Cast(graph.Cast(targets, onnx::TensorProto::INT32));
  const Name terms =
      graph.Op("Sub", {graph.Op("Softplus", {x.name}), graph.Op("Mul", {x.name, targets})});
  const Name sum = graph.SumAll(WithoutIgnored(terms, labels, param, graph));
  const Name valid = WithoutIgnored(graph.Affine(labels, 0, 1), labels, param, graph);
  return {Normalized(sum, param, LossParameter::BATCH_SIZE, x, valid, graph)};
}

// A label is right if fewer than top_k other scores reach its own.
Names ExportAccuracy(const LayerView& layer, GraphWriter& graph) {
  const AccuracyParameter& param = layer.param.accuracy_param();
  const int axis = layer.x().shape.Axis(param.axis());
  const Labelled labelled = LabelledScores(layer, axis, axis + 1, param, graph);
  const Value& scores = labelled.scores;
  const Name& is_label = labelled.is_label;
  const auto over_classes = [&](const Name& x) { return graph.Reduce("ReduceSum", x, {1}, true); };
  const Name own = over_classes(graph.Op("Mul", {is_label, scores.name}));
  const Name beaten = over_classes(graph.Cast(graph.Op("Less", {scores.name, own})));
  const Name enough = graph.Scalar(scores.Fixed(1) - param.top_k() - 1);
  const Name hits = graph.Op("Mul", {is_label, graph.Cast(graph.Op("Greater", {beaten, enough}))});
  const auto share = [&](const Shape& axes) {
    const Name labels = AtLeast(graph.Reduce("ReduceSum", is_label, axes, false), 1, graph);
    return graph.Op("Div", {graph.Reduce("ReduceSum", hits, axes, false), labels});
  };
  return {share({0, 1, 2}), share({0, 2})};
}

const ExporterRegistration kLossExporters({
    {"Accuracy", ExportAccuracy},
    {"ContrastiveLoss", ExportContrastiveLoss},
    {"EuclideanLoss", ExportEuclideanLoss},
    {"HingeLoss", ExportHingeLoss},
    {"InfogainLoss", ExportInfogainLoss},
    {"MultinomialLogisticLoss", ExportMultinomialLogisticLoss},
    {"SigmoidCrossEntropyLoss", ExportSigmoidCrossEntropyLoss},
    {"SmoothL1Loss", ExportSmoothL1Loss},
    {"SoftmaxWithLoss", ExportSoftmaxWithLoss},
});

}  // namespace
}  // namespace caffe::to_onnx
