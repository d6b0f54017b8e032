#include "layers/operators/operator_layer.hpp"

#include <set>

#include "framework/registry.hpp"
#include "graph/ops/constant.hpp"
#include "io/weights/blob_proto.hpp"
#include "layers/operators/table.hpp"

namespace caffe {
namespace {

bool SelectsElements(const std::string& op) {
  static const std::set<std::string> kSelections = {"Flatten", "Identity",  "MaxPool",  "Reshape",
                                                    "Squeeze", "Transpose", "Unsqueeze"};
  return kSelections.count(op) > 0;
}

}  // namespace

template <typename Dtype>
void OperatorLayer<Dtype>::LayerSetUp(const Blobs<Dtype>& bottom, const Blobs<Dtype>& top) {
  operators::RequireSupportedOperator(options());
  sources_ = operators::SourcesOf(options(), static_cast<int>(bottom.size()));
  constants_.clear();
  for (const OperatorParameter::Constant& constant : options().constant()) {
    const Tensor elements = operators::TensorOf(constant);
    const bool is_real = constant.dtype() == Element::FLOAT32;
    constants_.push_back(is_real ? elements.To(ElementTypeOf<Dtype>()) : elements);
  }
  DeclareOwnWeights();
}

template <typename Dtype>
void OperatorLayer<Dtype>::DeclareOwnWeights() {
  vector<WeightSpec> specs;
  for (const OperatorParameter::Weight& weight : options().weight()) {
    specs.push_back({Shape(weight.dim().begin(), weight.dim().end()), weight.filler()});
  }
  this->DeclareWeights(specs);
  LayerParameter& param = this->layer_param_;
  for (int i = 0; i < options().weight_size(); ++i) {
    if (options().weight(i).dtype() == Element::FLOAT32) {
      continue;
    }
    const ElementType type = TypeOf(options().weight(i).dtype());
    const bool was_converted = i < param.blobs_size() && this->blobs_[i]->type() != type;
    this->blobs_[i]->set_type(type);
    if (was_converted) {
      this->blobs_[i]->set_data(DataOf(param.blobs(i)));  // Exactly, this time.
    }
    while (param.param_size() <= i) {
      param.add_param();
    }
    param.mutable_param(i)->set_lr_mult(0);
  }
}

template <typename Dtype>
void OperatorLayer<Dtype>::Lower(Lowering& g) {
  const operators::Operator& function = operators::Operators().at(options().op());
  graph::Values inputs;
  for (const operators::Source source : sources_) {
    graph::Value input;
    if (source.kind == operators::Source::kConstant) {
      input = graph::Constant(g.graph(), constants_[source.index]);
    } else if (source.kind != operators::Source::kAbsent) {
      const bool is_weight = source.kind == operators::Source::kWeight;
      input = function.Guarded(is_weight ? g.weight(source.index) : g.exact_bottom(source.index));
    }
    inputs.push_back(input);
  }
  operators::Scope scope;
  for (int i = options().capture_size() - 1; i >= 0; --i) {
    scope.values[options().capture(i)] = inputs.back();
    inputs.pop_back();
  }
  const operators::Host host = {&g, [this] { return this->random().Fork(); }, &streams_};
  const graph::Values outputs =
      LowerNode(operators::Node(options(), std::move(inputs), g.top_count(), host, scope));
  for (int i = 0; i < g.top_count(); ++i) {
    g.set_top(i, outputs[i]);
  }
}

// Both hold for some of the operators.
DOPPIO_LAYER(Operator, kTuned | kOnHost);
DOPPIO_KIND_IF(Operator, kSelection, SelectsElements(layer.operator_param().op()));

}  // namespace caffe
