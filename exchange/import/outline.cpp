#include "exchange/import/outline.hpp"

#include "exchange/conversion_errors.hpp"
#include "exchange/import/operator_layers.hpp"
#include "layers/operators/operator_layer.hpp"

namespace caffe::from_onnx {
namespace {

Blobs<float> BlobsNamed(const google::protobuf::RepeatedPtrField<std::string>& names,
                        std::map<Name, Blob<float>>* all) {
  Blobs<float> blobs;
  for (const Name& name : names) {
    blobs.push_back(&(*all)[name]);
  }
  return blobs;
}

}  // namespace

Outlines OutlinesOf(const Model& model) {
  std::map<Name, Blob<float>> blobs;
  for (const ModelInput& input : model.inputs) {
    blobs[input.name].Resize(input.shape);
    blobs[input.name].set_type(input.type);
  }
  ConversionErrors conversion_errors;
  for (const Node& node : model.graph.node()) {
    const LayerParameter param = OperatorLayerFor(node, model).layer;
    const Blobs<float> tops = BlobsNamed(param.top(), &blobs);
    const auto set_up = [&] {
      OperatorLayer<float>(param).SetUp(BlobsNamed(param.bottom(), &blobs), tops);
    };
    if (!conversion_errors.Try(Describe(node), set_up)) {
      for (Blob<float>* top : tops) {
        top->set_shape_knowledge(ShapeKnowledge::kNothing);  // The nodes that follow from it pass.
      }
    }
  }
  conversion_errors.RequireNone("node", "imported");

  Outlines outlines;
  for (const auto& [name, blob] : blobs) {
    outlines[name] = {blob.shape_knowledge(), blob.dims(), blob.type(),
                      blob.shape_knowledge() == ShapeKnowledge::kData ? blob.tensor() : Tensor()};
  }
  for (const auto& [name, constant] : model.constants) {
    const Tensor& value = constant.value;
    outlines[name] = constant.is_inline()
                         ? ValueOutline{ShapeKnowledge::kData, value.shape(), value.type(), value}
                         : ValueOutline{ShapeKnowledge::kShape, value.shape(), value.type()};
  }
  return outlines;
}

}  // namespace caffe::from_onnx
