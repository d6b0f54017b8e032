#include <array>

#include "exchange/axes.hpp"
#include "exchange/batch_norm_terms.hpp"
#include "exchange/export/layer_view.hpp"
#include "layers/forks/ssd/normalize_layer.hpp"

namespace caffe::to_onnx {
namespace {

// For one number, or one for each channel, to broadcast over x.
Shape ByChannel(int64_t count, const Value& x) {
  return Shape{count}.Append(Shape::Filled(std::max(x.rank() - 2, 0), 1));
}

Name Centred(const Name& x, const Shape& axes, GraphWriter& graph) {
  return graph.Op("Sub", {x, graph.Reduce("ReduceMean", x, axes, true)});
}

Name MeanSquare(const Name& x, const Shape& axes, GraphWriter& graph) {
  return graph.Reduce("ReduceMean", graph.Op("Mul", {x, x}), axes, true);
}

// The blobs that the terms of a BatchNorm or a BN come from: the factor, the bias, the mean and the
// variance. Null for one that it lacks.
std::array<const Blob<float>*, 4> BlobsOfTerms(const LayerView& layer) {
  const auto blob = [](Layer<float>* owner, size_t index) -> const Blob<float>* {
    return owner != nullptr && index < owner->blobs().size() ? owner->blobs()[index].get()
                                                             : nullptr;
  };
  Layer<float>* const own = &layer.layer;
  if (layer.param.type() == "BN") {
    return {blob(own, 0), blob(own, 1), blob(own, 2), blob(own, 3)};
  }
  if (layer.scale != nullptr) {
    return {blob(layer.scale, 0), blob(layer.scale, 1), blob(own, 0), blob(own, 1)};
  }
  return {blob(own, 3), blob(own, 4), blob(own, 0), blob(own, 1)};
}

Name NormalizedByBatch(const Value& x, float eps, GraphWriter& graph) {
  const Shape axes = Shape{0}.Append(AxesBetween(2, x.rank()));
  const Name centred = Centred(x.name, axes, graph);
  const Name variance = graph.Affine(MeanSquare(centred, axes, graph), 1, eps);
  return graph.Op("Div", {centred, graph.Op("Sqrt", {variance})});
}

Names ExportBatchNorm(const LayerView& layer, GraphWriter& graph) {
  BatchNormTerms terms = BatchNormTermsOf(layer.layer);
  const auto blobs = BlobsOfTerms(layer);
  if (layer.scale != nullptr) {
    terms.learns = true;
    terms.factor = blobs[0]->data_tensor();
    terms.bias = blobs[1] != nullptr ? blobs[1]->data_tensor() : terms.bias;
  }
  Value x = layer.x();
  const auto term = [&](int index, const Tensor& values, const char* role) {
    const Tensor shaped =
        terms.uses_batch_statistics ? values.Reshape(ByChannel(values.count(), x)) : values;
    return blobs[index] != nullptr ? layer.weights.Stored(*blobs[index], shaped, role, graph)
                                   : graph.Constant(shaped, role);
  };
  const Name factor = term(0, terms.factor, "scale");
  const Name bias = term(1, terms.bias, "bias");
  if (terms.uses_batch_statistics) {
    const Name y = NormalizedByBatch(x, terms.eps, graph);
    return {terms.learns ? graph.Op("Add", {graph.Op("Mul", {y, factor}), bias}) : y};
  }
  const Shape channels = x.rank() == 1 ? Shape{1} : Shape();
  x = graph.ReplaceAxes(x, 1, 1, channels);
  const Name y = graph.Op(
      "BatchNormalization",
      {x.name, factor, bias, term(2, terms.mean, "mean"), term(3, terms.variance, "variance")},
      {{"epsilon", terms.eps}});
  return {graph.ReplaceAxes({y, x.shape}, 1, 1 + channels.rank(), {}).name};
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
  const int rank = layer.x().rank();
  const Value x = graph.ReplaceAxes(layer.x(), rank, rank, layer.tops[0].Sub(rank));
  const Shape axes = AxesBetween(param.across_channels() ? 1 : 2, x.rank());
  const Name centred = Centred(x.name, axes, graph);
  if (!param.normalize_variance()) {
    return {centred};
  }
  const Name deviation = graph.Op("Sqrt", {MeanSquare(centred, axes, graph)});
  return {graph.Op("Div", {centred, graph.Affine(deviation, 1, param.eps())})};
}

Names ExportNormalize(const LayerView& layer, GraphWriter& graph) {
  const auto [across_spatial, l1, eps] = dynamic_cast<NormalizeLayer<float>&>(layer.layer).norm();
  const int rank = layer.x().rank();
  const Value x = graph.ReplaceAxes(layer.x(), rank, rank, layer.tops[0].Sub(rank));
  const Shape axes = AxesBetween(1, across_spatial ? x.rank() : 2);
  const Name terms = l1 ? graph.Op("Abs", {x.name}) : graph.Op("Mul", {x.name, x.name});
  const Name sums = graph.Affine(graph.Reduce("ReduceSum", terms, axes, true), 1, eps);
  const Name norms = l1 ? sums : graph.Op("Sqrt", {sums});
  Names tops = {graph.Op("Div", {x.name, norms}), norms};
  if (layer.weight_count() > 0) {
    const Shape scales = ByChannel(layer.weight(0).count(), x);
    tops[0] = graph.Op("Mul", {tops[0], layer.WeightAs(0, scales, "scale", graph)});
  }
  tops.resize(layer.tops.size());
  return tops;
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
