#include "exchange/import/operator_layers.hpp"

#include "io/weights/blob_proto.hpp"

namespace caffe::from_onnx {
namespace {

ElementType HeldType(const Constant& constant) {
  const ElementType type = constant.value.type();
  const bool kept = IsInteger(type) || (type == ElementType::kFloat64 && constant.is_inline());
  return kept ? type : ElementType::kFloat32;
}

void AddInput(uint32_t position, const Name& value, const Model& model, Draft* draft) {
  OperatorParameter& param = *draft->layer.mutable_operator_param();
  const Constant* const constant = model.FindConstant(value);
  if (value.empty()) {
    param.add_absent(position);
  } else if (constant == nullptr) {
    draft->layer.add_bottom(value);
  } else if (constant->is_inline()) {
    (*param.add_constant() = operators::ConstantOf(AsStoredInNet(*constant))).set_input(position);
  } else {
    OperatorParameter::Weight& weight = *param.add_weight();
    weight.set_input(position);
    weight.mutable_dim()->Add(constant->value.shape().begin(), constant->value.shape().end());
    if (HeldType(*constant) != ElementType::kFloat32) {
      weight.set_dtype(ToTypeProto(HeldType(*constant)));
    }
    draft->weights.push_back(value);
  }
}

}  // namespace

Draft OperatorLayerFor(const Node& node, const Model& model) {
  Draft draft;
  draft.layer.set_type("Operator");
  *draft.layer.mutable_top() = node.output();
  *draft.layer.mutable_operator_param() = node.operator_param();
  Names inputs(node.input().begin(), node.input().end());
  while (!inputs.empty() && inputs.back().empty()) {
    inputs.pop_back();
  }
  for (const Name& capture : CapturesOf(node)) {
    inputs.push_back(capture);
    draft.layer.mutable_operator_param()->add_capture(capture);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    AddInput(i, inputs[i], model, &draft);
  }
  return draft;
}

Tensor AsStoredInNet(const Constant& constant) { return constant.value.To(HeldType(constant)); }

}  // namespace caffe::from_onnx
