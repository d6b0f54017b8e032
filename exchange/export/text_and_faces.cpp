// The layers of the forks for text and for faces.
#include "base/check.hpp"
#include "exchange/export/layer_view.hpp"
#include "kernels/arithmetic.hpp"
#include "layers/forks/text/dense_block_layer.hpp"

namespace caffe::to_onnx {
namespace {

Name ReversedAlong(const Name& x, int axis, GraphWriter& graph) {
  const auto one = [&](int64_t value) { return graph.Integers(Shape{value}); };
  return graph.Op("Slice", {x, one(-1), one(INT64_MIN + 1), one(axis), one(-1)});
}

Names ExportTranspose(const LayerView& layer, GraphWriter& graph) {
  const auto& order = layer.param.transpose_param().dim();
  return {
      graph.Op("Transpose", {layer.exact[0].name}, {{"perm", Shape(order.begin(), order.end())}})};
}

Names ExportReverse(const LayerView& layer, GraphWriter& graph) {
  const Value& x = layer.exact[0];
  return {ReversedAlong(x.name, x.shape.Axis(layer.param.reverse_param().axis()), graph)};
}

Names ExportFlip(const LayerView& layer, GraphWriter& graph) {
  const FlipParameter& param = layer.param.flip_param();
  const Name& x = layer.exact[0].name;
  const Name y = param.flip_height() ? ReversedAlong(x, 2, graph) : x;
  return {param.flip_width() ? ReversedAlong(y, 3, graph) : y};
}

// A weight of an Lstm for ONNX's one direction, whose forget gate comes after the output gate.
Tensor GatesForOnnx(const Tensor& gates) {
  const int64_t units = gates.size(0) / 4;
  const auto gate = [&](int index) { return gates.Slice(0, index * units, units); };
  return kernels::Concatenate(ReferenceContext(), {gate(0), gate(2), gate(1), gate(3)}, 0)
      .Clone()
      .Reshape(Shape{1}.Append(gates.shape()));
}

Names ExportLstmOfText(const LayerView& layer, GraphWriter& graph) {
  const Value& x = layer.x();
  const int64_t units = layer.param.lstm_param().num_output();
  const Tensor biases = Tensor::Full({1, 8 * units}, ElementType::kFloat32, 0);
  biases.Slice(1, 0, 4 * units).CopyFrom(GatesForOnnx(layer.weight(2)));
  const Names inputs = {graph.ReplaceAxes(x, 2, x.rank(), {layer.weight(0).size(1)}).name,
                        graph.Constant(GatesForOnnx(layer.weight(0)), "weight"),
                        graph.Constant(GatesForOnnx(layer.weight(1)), "recurrence"),
                        graph.Constant(biases, "bias")};
  return {graph.Squeeze(graph.Op("LSTM", inputs, {{"hidden_size", units}}), {1})};
}

Name ExportDenseStage(const Name& x, const DenseStage& stage, const LayerView& layer,
                      GraphWriter& graph) {
  const double total = layer.weight(layer.weight_count() - 1).Item();
  const Shape each = {stage.inputs};
  const auto average = [&](int index, const char* role) {
    const Tensor sums = layer.weight(index).Reshape(each);
    return graph.Constant(kernels::Scaled(ReferenceContext(), sums, total == 0 ? 1 : 1 / total),
                          role);
  };
  const Name normalized =
      graph.Op("BatchNormalization",
               {x, layer.WeightAs(stage.factor, each, "scale", graph),
                layer.WeightAs(stage.bias, each, "bias", graph), average(stage.mean, "mean"),
                average(stage.variance, "variance")},
               {{"epsilon", static_cast<float>(DenseStage::kEps)}});
  const int64_t size = stage.kernel;
  const Tensor flipped =
      layer.weight(stage.filters).Every(2, size - 1, -1, size).Every(3, size - 1, -1, size);
  return graph.Op("Conv",
                  {graph.Op("Relu", {normalized}), graph.Constant(flipped.Clone(), "weight")},
                  {{"kernel_shape", Shape{size, size}}, {"pads", Shape::Filled(4, size / 2)}});
}

Names ExportDenseBlock(const LayerView& layer, GraphWriter& graph) {
  DOPPIO_REQUIRE(layer.layer.layer_param().phase() == TEST, "only its TEST phase can be exported.");
  Name joined = layer.x().name;
  for (const auto& transition : dynamic_cast<DenseBlockLayer<float>&>(layer.layer).transitions()) {
    Name x = joined;
    for (const DenseStage& stage : transition) {
      x = ExportDenseStage(x, stage, layer, graph);
    }
    joined = graph.Concat({joined, x}, 1);
  }
  return {joined};
}

const ExporterRegistration kTextAndFaceExporters({
    {"DenseBlock", ExportDenseBlock},
    {"Flip", ExportFlip},
    {"Lstm", ExportLstmOfText},
    {"Reverse", ExportReverse},
    {"Transpose", ExportTranspose},
});

}  // namespace
}  // namespace caffe::to_onnx
