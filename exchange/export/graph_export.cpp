#include "exchange/export/graph_export.hpp"

#include <unordered_map>
#include <unordered_set>

#include "base/check.hpp"
#include "exchange/export/int8_folding.hpp"
#include "exchange/export/layer_view.hpp"
#include "exchange/export/operators.hpp"
#include "exchange/export/tidying.hpp"
#include "framework/definition/describe.hpp"

namespace caffe::to_onnx {
namespace {

class GraphExport {
 public:
  GraphExport(const Net<float>& net, const Outlines& outlines, const Names& outputs, Terms terms,
              onnx::GraphProto* graph)
      : net_(net),
        outlines_(outlines),
        outputs_(outputs),
        free_(terms.free),
        target_{terms.opset, terms.opset, {}},
        graph_(graph),
        writer_(&target_, graph),
        values_(net.blob_names()) {
    for (size_t id = 0; id < values_.size(); ++id) {
      types_.push_back(outlines.blobs[id].type.value_or(ElementType::kFloat32));
      ids_[values_[id]] = static_cast<int>(id);
    }
  }

  Attempt Run() && {
    // Where names clash, those of inputs and outputs win, then those of weights.
    for (const int id : net_.input_blob_indices()) {
      target_.names.Reserve(values_[id]);
      inputs_.insert(values_[id]);
    }
    for (const Name& name : outputs_) {
      target_.names.Reserve(name);
    }
    Weights weights(net_, &target_.names);
    for (const Name& name : net_.blob_names()) {
      target_.names.Reserve(name);
    }
    Attempt attempt;
    for (int i = 0; i < static_cast<int>(net_.layers().size()); ++i) {
      if (definition(i).type() != "Input" && !CompletesBatchNorm(i)) {
        attempt.conversion_errors.Try(Describe(definition(i)), [&] { AddLayer(i, weights); });
      }
    }
    attempt.needed = {target_.needed_opset, free_};
    AddInputsAndOutputs();
    FoldBatchNormsIntoInt8(&target_.names, graph_);
    DropUnused(graph_);
    return attempt;
  }

 private:
  const LayerParameter& definition(int layer) const { return net_.layers()[layer]->layer_param(); }

  // Whether the layer is the Scale that makes one BatchNormalization with the layer before it.
  bool CompletesBatchNorm(int index) const {
    if (index == 0 || index >= static_cast<int>(net_.layers().size())) {
      return false;
    }
    Layer<float>& before = *net_.layers()[index - 1];
    Layer<float>& layer = *net_.layers()[index];
    return before.layer_param().type() == "BatchNorm" && before.blobs().size() == 3 &&
           layer.layer_param().type() == "Scale" && net_.bottom_ids(index).size() == 1 &&
           layer.layer_param().scale_param().axis() == 1 && layer.blobs()[0]->num_axes() == 1 &&
           net_.bottom_ids(index) == net_.top_ids(index - 1) &&
           net_.bottom_ids(index) == net_.top_ids(index);
  }

  void AddLayer(int index, Weights& weights) {
    const LayerParameter& param = definition(index);
    writer_.set_scope(param.name().empty() ? param.type() : param.name());
    std::optional<Operands> tops = TryLayer(index, free_, weights);
    if (!tops) {
      FixSizesFor(index, weights);
      tops = TryLayer(index, free_, weights);
    }
    DOPPIO_REQUIRE(tops.has_value(), "it needs a size of its bottom that depends on the data.");
    for (size_t i = 0; i < net_.top_ids(index).size(); ++i) {
      const int id = net_.top_ids(index)[i];
      types_[id] = outlines_.blobs[id].type.value_or((*tops)[i].type);
      values_[id] = NameOf(Converted((*tops)[i], types_[id], writer_), writer_);
    }
  }

  // Fixes as few as it can, and the batch size only as a last resort.
  void FixSizesFor(int index, Weights& weights) {
    Dimensions involved = 0;
    for (const int id : net_.bottom_ids(index)) {
      for (const SizeOutline& size : outlines_.blobs[id].sizes) {
        involved |= size.follows & free_;
      }
    }
    free_ &= ~involved;
    for (Dimensions one = 1; one != 0; one <<= 1) {
      if ((involved & one) != 0 && TryLayer(index, free_ | one, weights)) {
        free_ |= one;
      }
    }
  }

  // Nothing if the layer needs one of the free sizes fixed.
  std::optional<Operands> TryLayer(int index, Dimensions free, Weights& weights) {
    Operands bottoms;
    for (const int id : net_.bottom_ids(index)) {
      bottoms.push_back({values_[id], types_[id], outlines_.ShapeOf(id, free)});
    }
    const LayerParameter& param = definition(index);
    if (param.type() == "Split" || param.type() == "Silence") {
      return Operands(net_.top_ids(index).size(), bottoms[0]);
    }
    try {
      return param.type() == "Operator"
                 ? ExportOperatorLayer(*net_.layers()[index], bottoms, weights, writer_)
                 : ExportCaffeLayer(index, bottoms, free, weights);
    } catch (const NeedsFixedSize&) {
      return std::nullopt;
    }
  }

  Operands ExportCaffeLayer(int index, const Operands& bottoms, Dimensions free, Weights& weights) {
    LayerView view = {*net_.layers()[index], definition(index), weights};
    const auto exporter = Exporters().find(view.param.type());
    DOPPIO_REQUIRE(exporter != Exporters().end(), "{}",
                   bottoms.empty()
                       ? "a model reads no data itself. Put an Input layer in its place."
                       : "ONNX has no equivalent.");
    const auto known = [](const std::optional<Shape>& shape) {
      DOPPIO_REQUIRE(shape.has_value(),
                     "its shapes depend on the data, and the net does not run on ones or zeros.");
      return *shape;
    };
    for (const Operand& x : bottoms) {
      view.exact.push_back({x.name, known(x.shape), x.type});
      view.bottoms.push_back({writer_.Converted(x.name, x.type, ElementType::kFloat32), *x.shape});
    }
    for (const int id : net_.top_ids(index)) {
      view.tops.push_back(known(outlines_.ShapeOf(id, free)));
    }
    view.present = bottoms.empty() ? Shape() : *outlines_.ShapeOf(net_.bottom_ids(index)[0], 0);
    view.scale = CompletesBatchNorm(index + 1) ? net_.layers()[index + 1].get() : nullptr;
    const Names names = exporter->second(view, writer_);
    Operands tops;
    for (size_t i = 0; i < view.tops.size(); ++i) {
      tops.push_back({names[i], types_[net_.top_ids(index)[i]]});
    }
    return tops;
  }

  // Also gives each value that is the last of a blob the blob's name, if that is still free.
  void AddInputsAndOutputs() {
    std::unordered_set<Name> made;
    for (const onnx::NodeProto& node : graph_->node()) {
      made.insert(node.output().begin(), node.output().end());
    }
    std::unordered_set<Name> taken = inputs_;
    for (const onnx::TensorProto& weight : graph_->initializer()) {
      taken.insert(weight.name());
    }
    for (const int id : net_.input_blob_indices()) {
      Declare(id, net_.blob_names()[id], graph_->add_input());
    }
    std::unordered_map<Name, Name> renamed;
    for (Name name : outputs_) {
      net_.blob(name);  // Throws if there is none.
      const int id = ids_.at(name);
      if (values_[id] != name) {
        name = inputs_.count(name) > 0 ? target_.names.Take(name + "_out") : name;
        if (made.count(values_[id]) == 0 || !renamed.emplace(values_[id], name).second) {
          writer_.set_scope(name);
          renamed[writer_.Op("Identity", {values_[id]})] = name;
        }
      }
      taken.insert(name);
      Declare(id, name, graph_->add_output());
    }
    for (size_t id = 0; id < values_.size(); ++id) {
      if (made.count(values_[id]) > 0 && taken.insert(net_.blob_names()[id]).second) {
        renamed.emplace(values_[id], net_.blob_names()[id]);
      }
    }
    Rename(renamed, graph_);
  }

  void Declare(int id, const Name& name, onnx::ValueInfoProto* info) {
    onnx::TypeProto::Tensor& tensor = *DeclareTensor(name, types_[id], info);
    const std::optional<Shape> shape = outlines_.ShapeOf(id, free_);
    if (!shape) {
      return;
    }
    onnx::TensorShapeProto& declared = *tensor.mutable_shape();
    for (int axis = 0; axis < shape->rank(); ++axis) {
      onnx::TensorShapeProto::Dimension& size = *declared.add_dim();
      if ((*shape)[axis] != kFree) {
        size.set_dim_value((*shape)[axis]);
      } else if (const std::string word = outlines_.NameOfSize(id, axis, free_); !word.empty()) {
        size.set_dim_param(word);
      }
    }
  }

  const Net<float>& net_;
  const Outlines& outlines_;
  const Names& outputs_;
  Dimensions free_;
  Target target_;
  onnx::GraphProto* graph_;
  GraphWriter writer_;
  std::unordered_set<Name> inputs_;
  std::unordered_map<Name, int> ids_;
  // The present value of each blob.
  Names values_;
  std::vector<ElementType> types_;
};

}  // namespace

Attempt ExportGraph(const Net<float>& net, const Outlines& outlines,
                    const std::vector<std::string>& outputs, Terms terms, onnx::GraphProto* graph) {
  return GraphExport(net, outlines, outputs, terms, graph).Run();
}

}  // namespace caffe::to_onnx
