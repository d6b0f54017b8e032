#include "exchange/axes.hpp"
#include "exchange/batch_norm_terms.hpp"
#include "exchange/export/layer_view.hpp"

namespace caffe::to_onnx {
namespace {

// One number, or one for each channel, shaped to broadcast over x.
Name ByChannel(const Tensor& values, const Value& x, const char* role, GraphWriter& graph) {
  const Shape shape = Shape{values.count()}.Append(Shape::Filled(std::max(x.rank() - 2, 0), 1));
  return graph.Constant(values.Reshape(shape), role);
}

Name Centred(const Name& x, const Shape& axes, GraphWriter& graph) {
  return graph.Op("Sub", {x, graph.Reduce("ReduceMean", x, axes, true)});
}

Name MeanSquare(const Name& x, const Shape& axes, GraphWriter& graph) {
  return graph.Reduce("ReduceMean", graph.Op("Mul", {x, x}), axes, true);
}

Name NormalizedByBatch(const Value& x, const BatchNormTerms& terms, GraphWriter& graph) {
  const Shape axes = Shape{0}.Append(AxesBetween(2, x.rank()));
  const Name centred = Centred(x.name, axes, graph);
  const Name variance = graph.Affine(MeanSquare(centred, axes, graph), 1, terms.eps);
  Name y = graph.Op("Div", {centred, graph.Op("Sqrt", {variance})});
  if (terms.learns) {
    y = graph.Op("Mul", {y, ByChannel(terms.factor, x, "scale", graph)});
    y = graph.Op("Add", {y, ByChannel(terms.bias, x, "bias", graph)});
  }
  return y;
}

Names ExportBatchNorm(const LayerView& layer, GraphWriter& graph) {
  BatchNormTerms terms = BatchNormTermsOf(layer.layer);
  if (layer.scale != nullptr) {
    const auto& learned = layer.scale->blobs();
    terms.learns = true;
    terms.factor = learned[0]->data_tensor();
    terms.bias = learned.size() == 2 ? learned[1]->data_tensor() : terms.bias;
  }
  if (terms.measures_batch) {
    return {NormalizedByBatch(layer.x(), terms, graph)};
  }
  const Shape& shape = layer.x().shape;
  const Value x = graph.Reshape(layer.x(), shape.rank() == 1 ? Shape{shape[0], 1} : shape);
  const Name y =
      graph.Op("BatchNormalization",
               {x.name, graph.Constant(terms.factor, "scale"), graph.Constant(terms.bias, "bias"),
                graph.Constant(terms.mean, "mean"), graph.Constant(terms.variance, "variance")},
               {{"epsilon", terms.eps}});
  return {graph.Reshape({y, x.shape}, shape).name};
}

Names ExportLrn(const LayerView& layer, GraphWriter& graph) {
  const LRNParameter& param = layer.param.lrn_param();
  const Name& x = layer.x().name;
  const int64_t size = param.local_size();
  if (param.norm_region() == LRNParameter::ACROSS_CHANNELS) {
    return {graph.Op(
        "LRN", {x},
        {{"size", size}, {"alpha", param.alpha()}, {"beta", param.beta()}, {"bias", param.k()}})};
  }
  const Name energy = graph.Op("AveragePool", {graph.Op("Mul", {x, x})},
                               {{"kernel_shape", Shape{size, size}},
                                {"pads", Shape::Filled(4, size / 2)},
                                {"count_include_pad", 1}});
  const Name base = graph.Affine(energy, param.alpha(), 1);
  return {graph.Op("Mul", {x, graph.Op("Pow", {base, graph.Scalar(-param.beta())})})};
}

Names ExportMvn(const LayerView& layer, GraphWriter& graph) {
  const MVNParameter& param = layer.param.mvn_param();
  const Value x = graph.Reshape(layer.x(), layer.tops[0]);
  const Shape axes = AxesBetween(param.across_channels() ? 1 : 2, x.rank());
  const Name centred = Centred(x.name, axes, graph);
  if (!param.normalize_variance()) {
    return {centred};
  }
  const Name deviation = graph.Op("Sqrt", {MeanSquare(centred, axes, graph)});
  return {graph.Op("Div", {centred, graph.Affine(deviation, 1, param.eps())})};
}

Names ExportNormalize(const LayerView& layer, GraphWriter& graph) {
  const NormalizeParameter& param = layer.param.norm_param();
  const Value& x = layer.x();
  const Shape axes = AxesBetween(1, param.across_spatial() ? x.rank() : 2);
  const Name squares = graph.Reduce("ReduceSum", graph.Op("Mul", {x.name, x.name}), axes, true);
  const Name norm = graph.Op("Sqrt", {graph.Affine(squares, 1, param.eps())});
  const Name unit = graph.Op("Div", {x.name, norm});
  return {graph.Op("Mul", {unit, ByChannel(layer.weight(0), x, "scale", graph)})};
}

Names ExportSoftmax(const LayerView& layer, GraphWriter& graph) {
  return {graph.Softmax(layer.x(), layer.x().shape.Axis(layer.param.softmax_param().axis()))};
}

const ExporterRegistration kNormalizationExporters({
    {"BatchNorm", ExportBatchNorm},
    {"BN", ExportBatchNorm},
    {"LRN", ExportLrn},
    {"MVN", ExportMvn},
    {"Normalize", ExportNormalize},
    {"Softmax", ExportSoftmax},
});

}  // namespace
}  // namespace caffe::to_onnx
