#include "exchange/export/export.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/check.hpp"
#include "exchange/export/free_sizes.hpp"
#include "exchange/export/layer_view.hpp"
#include "exchange/metadata.hpp"
#include "exchange/obstacles.hpp"
#include "framework/definition/describe.hpp"

namespace caffe {
namespace to_onnx {
namespace {

// The oldest that knows `opset`, since a runtime refuses any that is newer than itself.
int IrVersionFor(int opset) {
  const std::map<int, int> by_last_opset = {{11, 6},  {14, 7},  {18, 8}, {20, 9},
                                            {22, 10}, {23, 11}, {24, 12}};
  return by_last_opset.lower_bound(opset)->second;
}

// What leads to no output, such as a top that only Silence reads.
void DropUnused(onnx::GraphProto* graph) {
  std::set<Name> used;
  for (const auto& output : graph->output()) {
    used.insert(output.name());
  }
  const auto is_used = [&](const Name& name) { return used.count(name) > 0; };
  for (int i = graph->node_size() - 1; i >= 0; --i) {
    const onnx::NodeProto& node = graph->node(i);
    if (std::any_of(node.output().begin(), node.output().end(), is_used)) {
      used.insert(node.input().begin(), node.input().end());
    } else {
      graph->mutable_node()->DeleteSubrange(i, 1);
    }
  }
  for (int i = graph->initializer_size() - 1; i >= 0; --i) {
    if (!is_used(graph->initializer(i).name())) {
      graph->mutable_initializer()->DeleteSubrange(i, 1);
    }
  }
}

class NetExport {
 public:
  NetExport(Net<float>* net, const ExportOptions& options, onnx::GraphProto* graph)
      : net_(*net),
        sizes_(FindFreeSizes(net, options.free_batch)),
        graph_(graph),
        writer_(options.opset, &names_, graph),
        values_(net->blob_names()) {
    for (const std::string& name : net->blob_names()) {
      names_.Reserve(name);
    }
  }

  void AddInputs() {
    for (const int id : net_.input_blob_indices()) {
      const ElementType type = net_.blobs()[id]->type();
      Declare(id, values_[id], type, graph_->add_input());
      if (type != ElementType::kFloat32) {
        writer_.set_scope(values_[id]);
        values_[id] = writer_.Cast(values_[id]);
      }
    }
  }

  void AddLayers() {
    Obstacles obstacles;
    for (size_t i = 0; i < net_.layers().size(); ++i) {
      const LayerParameter& param = net_.layers()[i]->layer_param();
      if (param.type() != "Input" && !CompletesBatchNorm(i)) {
        obstacles.Try(Describe(param), [&] { AddLayer(i); });
      }
    }
    obstacles.RequireNone("layer", "exported (--blobs cuts a net before a layer)");
  }

  void AddOutput(Name name) {
    const auto is_it = [&](const auto& blob) { return blob.get() == &net_.blob(name); };
    const int id =
        std::find_if(net_.blobs().begin(), net_.blobs().end(), is_it) - net_.blobs().begin();
    const std::vector<int>& inputs = net_.input_blob_indices();
    if (values_[id] != name) {
      if (std::count(inputs.begin(), inputs.end(), id) > 0) {
        name = names_.Take(name + "_out");
      }
      if (!ClaimName(values_[id], name)) {
        writer_.set_scope(name);
        ClaimName(writer_.Op("Identity", {Renamed(values_[id])}), name);
      }
    }
    Declare(id, name, ElementType::kFloat32, graph_->add_output());
  }

  // Gives each value that is the last of a blob the blob's name. Call it after the outputs.
  void NameValues() {
    std::set<Name> taken;
    for (const auto& info : graph_->input()) {
      taken.insert(info.name());
    }
    for (const auto& info : graph_->output()) {
      taken.insert(info.name());
    }
    for (size_t id = 0; id < values_.size(); ++id) {
      if (taken.insert(net_.blob_names()[id]).second) {
        ClaimName(values_[id], net_.blob_names()[id]);
      }
    }
    for (onnx::NodeProto& node : *graph_->mutable_node()) {
      for (auto* list : {node.mutable_input(), node.mutable_output()}) {
        for (Name& name : *list) {
          name = Renamed(name);
        }
      }
    }
  }

 private:
  // Whether the layer is the Scale that makes one BatchNormalization with the layer before it.
  bool CompletesBatchNorm(size_t index) const {
    if (index == 0 || index >= net_.layers().size()) {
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

  void AddLayer(int index) {
    Layer<float>& layer = *net_.layers()[index];
    LayerView view = {layer, layer.layer_param(), {}, {}};
    const auto exporter = Exporters().find(view.param.type());
    DOPPIO_REQUIRE(exporter != Exporters().end(), "{}",
                   view.param.bottom().empty()
                       ? "a model reads no data itself. Put an Input layer in its place."
                       : "ONNX has no equivalent.");
    for (const int id : net_.bottom_ids(index)) {
      view.bottoms.push_back({values_[id], sizes_.shapes[id]});
    }
    for (const int id : net_.top_ids(index)) {
      view.tops.push_back(sizes_.shapes[id]);
    }
    view.scale = CompletesBatchNorm(index + 1) ? net_.layers()[index + 1].get() : nullptr;
    writer_.set_scope(view.param.name().empty() ? view.param.type() : view.param.name());
    const Names tops = exporter->second(view, writer_);
    for (size_t i = 0; i < view.tops.size(); ++i) {
      values_[net_.top_ids(index)[i]] = tops[i];
    }
  }

  // False if no node makes the value, or if it has the name of another blob already.
  bool ClaimName(const Name& value, const Name& name) {
    const auto makes_it = [&](const onnx::NodeProto& node) {
      return std::count(node.output().begin(), node.output().end(), value) > 0;
    };
    return std::any_of(graph_->node().begin(), graph_->node().end(), makes_it) &&
           renamed_.emplace(value, name).second;
  }

  Name Renamed(const Name& value) const {
    const auto found = renamed_.find(value);
    return found == renamed_.end() ? value : found->second;
  }

  void Declare(int id, const Name& name, ElementType type, onnx::ValueInfoProto* info) {
    onnx::TensorShapeProto& declared = *DeclareTensor(name, type, info)->mutable_shape();
    const Shape& shape = sizes_.shapes[id];
    for (int axis = 0; axis < shape.rank(); ++axis) {
      onnx::TensorShapeProto::Dimension& size = *declared.add_dim();
      if (shape[axis] != kFree) {
        size.set_dim_value(shape[axis]);
      } else if (sizes_.names.count({id, axis}) > 0) {
        size.set_dim_param(sizes_.names.at({id, axis}));
      }
    }
  }

  const Net<float>& net_;
  const FreeSizes sizes_;
  onnx::GraphProto* graph_;
  UniqueNames names_;
  GraphWriter writer_;
  Names values_;  // The present value of each blob.
  std::map<Name, Name> renamed_;
};

}  // namespace
}  // namespace to_onnx

std::vector<std::string> ExportedBlobs(const Net<float>& net, const ExportOptions& options) {
  std::vector<std::string> names;
  for (const std::string& name : options.outputs) {
    if (std::count(names.begin(), names.end(), name) == 0) {
      names.push_back(name);
    }
  }
  if (names.empty()) {
    for (const int id :
         std::set(net.output_blob_indices().begin(), net.output_blob_indices().end())) {
      names.push_back(net.blob_names()[id]);
    }
  }
  DOPPIO_REQUIRE(!names.empty(), "the net has no outputs. Name some with --blobs.");
  return names;
}

onnx::ModelProto ExportOnnx(Net<float>* net, const ExportOptions& options) {
  DOPPIO_REQUIRE(options.opset >= kOldestOpset && options.opset <= kNewestOpset,
                 "the opset is {}, but must be from {} to {}.", options.opset, kOldestOpset,
                 kNewestOpset);
  onnx::ModelProto model;
  model.set_ir_version(to_onnx::IrVersionFor(options.opset));
  model.set_producer_name("Doppio");
  model.add_opset_import()->set_version(options.opset);
  AddMetadata(net->metadata(), &model);
  onnx::GraphProto* const graph = model.mutable_graph();
  graph->set_name(net->name().empty() ? "net" : net->name());

  to_onnx::NetExport exported(net, options, graph);
  exported.AddInputs();
  exported.AddLayers();
  for (const std::string& name : ExportedBlobs(*net, options)) {
    exported.AddOutput(name);
  }
  exported.NameValues();
  to_onnx::DropUnused(graph);
  return model;
}

}  // namespace caffe
