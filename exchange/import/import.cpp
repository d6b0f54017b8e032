#include "exchange/import/import.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/check.hpp"
#include "exchange/import/folding.hpp"
#include "exchange/import/idioms.hpp"
#include "exchange/import/inputs.hpp"
#include "exchange/import/layer_names.hpp"
#include "exchange/import/node.hpp"
#include "exchange/import/required_shapes.hpp"
#include "exchange/import/whole_numbers.hpp"
#include "exchange/metadata.hpp"
#include "exchange/obstacles.hpp"
#include "exchange/onnx_tensor.hpp"

namespace caffe {
namespace from_onnx {
namespace {

bool IsStandardDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

int OpsetOf(const onnx::ModelProto& model) {
  for (const onnx::OperatorSetIdProto& set : model.opset_import()) {
    if (IsStandardDomain(set.domain())) {
      return set.version();
    }
  }
  return 1;
}

std::string DescribeNode(const onnx::NodeProto& node) {
  const std::string& name =
      node.name().empty() && !node.output().empty() ? node.output(0) : node.name();
  const std::string domain = IsStandardDomain(node.domain()) ? "" : node.domain() + ".";
  return fmt::format("node \"{}\" ({}{})", name, domain, node.op_type());
}

bool MakesAnyOf(const onnx::NodeProto& node, const std::set<std::string>& values) {
  return std::any_of(node.output().begin(), node.output().end(),
                     [&](const std::string& name) { return values.count(name) > 0; });
}

// The values that the outputs depend on, also by way of a branch.
void AddNeededValues(const onnx::GraphProto& graph, const Idioms& idioms,
                     std::set<std::string>* needed) {
  for (const onnx::ValueInfoProto& output : graph.output()) {
    needed->insert(output.name());
  }
  for (int i = graph.node_size() - 1; i >= 0; --i) {
    const onnx::NodeProto& node = idioms.Joined(graph.node(i));
    if (MakesAnyOf(node, *needed)) {
      needed->insert(node.input().begin(), node.input().end());
      needed->erase("");
      for (const onnx::AttributeProto& attribute : node.attribute()) {
        AddNeededValues(attribute.g(), idioms, needed);
      }
    }
  }
}

// Walks the graph as it is constructed, and throws if there are obstacles.
class GraphImport {
 public:
  GraphImport(const onnx::ModelProto& model, std::string folder,
              const std::vector<ModelInput>& inputs)
      : graph_(model.graph()),
        folder_(std::move(folder)),
        opset_(OpsetOf(model)),
        idioms_(graph_, folder_) {
    AddNeededValues(graph_, idioms_, &needed_);
    for (const ModelInput& input : inputs) {
      At(fmt::format("the input \"{}\"", input.name), [&] { AddInput(input); });
    }
    AddGraph(graph_);
    obstacles_.RequireNone("node", "imported");
    NameOutputs();
  }

  std::string Outline() const { return net_.Outline(); }

  NetParameter Finish() && {
    net_.RunInPlace();
    net_.ShareEqualWeights();
    return std::move(net_).Finish(graph_.name(), outputs_);
  }

 private:
  bool IsNeeded(const std::string& value) const { return needed_.count(value) > 0; }

  void AddInput(const ModelInput& input) {
    whole_numbers_.AddInput(input.name, input.type);
    values_[input.name] = net_.AddInput(input.name, input.shape);
    input_blobs_[input.name] = values_[input.name].blob;
  }

  void AddGraph(const onnx::GraphProto& graph) {
    DOPPIO_REQUIRE(graph.sparse_initializer().empty(), "sparse constants are not supported.");
    for (const onnx::TensorProto& stored : graph.initializer()) {
      if (IsNeeded(stored.name())) {
        values_[stored.name()] = Operand(At(fmt::format("the constant \"{}\"", stored.name()),
                                            [&] { return FromOnnxTensor(stored, folder_); }));
      }
    }
    for (const onnx::NodeProto& written : graph.node()) {
      const onnx::NodeProto& node = idioms_.Joined(written);
      if (MakesAnyOf(node, needed_)) {
        obstacles_.Try(DescribeNode(node), [&] { AddNode(node); });
        StandInForMissingOutputs(node);
      }
    }
  }

  // Exporters write an If for what depends on a size, such as whether to squeeze an axis.
  void AddBranch(const onnx::NodeProto& proto, const Node& node) {
    const onnx::GraphProto& branch =
        node.Graph(node.constant(0).Item() != 0 ? "then_branch" : "else_branch");
    DOPPIO_REQUIRE(branch.output_size() == proto.output_size(),
                   "its branch does not give one value for each of its outputs.");
    AddGraph(branch);
    for (int i = 0; i < proto.output_size(); ++i) {
      const std::string& result = branch.output(i).name();
      if (lost_.count(result) == 0) {
        values_[proto.output(i)] = ValueOf(result);
      }
      whole_numbers_.AddAlias(proto.output(i), result);
    }
  }

  const Operand& ValueOf(const std::string& name) const {
    DOPPIO_REQUIRE(values_.count(name) > 0, "\"{}\" is used, but no earlier node makes it.", name);
    return values_.at(name);
  }

  void AddNode(const onnx::NodeProto& proto) {
    const auto importer = Importers().find(proto.op_type());
    const bool has_layers = importer != Importers().end();
    const bool branches = proto.op_type() == "If";
    DOPPIO_REQUIRE(
        IsStandardDomain(proto.domain()) && (has_layers || branches || IsFoldable(proto.op_type())),
        "the operator is not supported.");
    OperandList inputs;
    for (const std::string& name : proto.input()) {
      if (lost_.count(name) > 0) {
        return;
      }
      inputs.push_back(name.empty() ? Operand() : ValueOf(name));
    }
    const Node node(proto, opset_, std::move(inputs), folder_);
    if (branches) {
      AddBranch(proto, node);
      return;
    }
    OperandList outputs = {};
    if (const Tensor folded = Folded(node); folded.defined()) {
      outputs.emplace_back(folded);
    } else {
      DOPPIO_REQUIRE(has_layers, "the operator is supported only on constants and sizes.");
      whole_numbers_.Follow(proto, node);
      net_.BeginGroup(LayerNameFor(proto));
      outputs = importer->second(node, net_);
    }
    for (size_t i = 0; i < static_cast<size_t>(proto.output_size()); ++i) {
      if (IsNeeded(proto.output(i))) {
        DOPPIO_REQUIRE(i < outputs.size(), "its output \"{}\" is not supported.", proto.output(i));
        values_[proto.output(i)] = outputs[i];
      }
    }
  }

  // After an obstacle, the nodes that follow can be tried if the model tells the shapes.
  void StandInForMissingOutputs(const onnx::NodeProto& node) {
    for (const std::string& name : node.output()) {
      if (!IsNeeded(name) || values_.count(name) > 0) {
        continue;
      }
      const auto is_its_image = [&](const onnx::ValueInfoProto& info) {
        const Shape shape = DeclaredShape(info);
        return info.name() == name && shape.rank() > 1 &&
               std::count(shape.begin(), shape.end(), kOpenSize) == 0;
      };
      const auto info =
          std::find_if(graph_.value_info().begin(), graph_.value_info().end(), is_its_image);
      if (info == graph_.value_info().end()) {
        lost_.insert(name);
      } else {
        values_[name] = net_.AddInput(name, DeclaredShape(*info));
      }
    }
  }

  // A net's outputs are the blobs that no layer reads.
  void NameOutputs() {
    for (const onnx::ValueInfoProto& output : graph_.output()) {
      outputs_.push_back(ValueOf(output.name()));
    }
    net_.Prune(outputs_);
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const std::string& name = graph_.output(i).name();
      // A node may have given an input's name to another value.
      const auto input = input_blobs_.find(name);
      if (input == input_blobs_.end() || input->second != outputs_[i].blob) {
        net_.BeginGroup(name);
        outputs_[i] =
            At(fmt::format("the output \"{}\"", name), [&] { return net_.Unshared(outputs_[i]); });
        net_.NameBlob(outputs_[i], name);
      }
    }
  }

  const onnx::GraphProto& graph_;
  const std::string folder_;
  const int opset_;
  const Idioms idioms_;
  std::set<std::string> needed_;
  NetBuilder net_;
  std::map<std::string, int> input_blobs_;
  OperandList outputs_;
  std::map<std::string, Operand> values_;
  WholeNumbers whole_numbers_;
  Obstacles obstacles_;
  std::set<std::string> lost_;  // What depends on an obstacle, and has no known shape.
};

// A model may hold the sizes that it was exported for as constants, far from its input.
std::string HintOnFixedSizes(const std::vector<ModelInput>& inputs) {
  for (const ModelInput& input : inputs) {
    for (int axis = 0; axis < input.declared.rank(); ++axis) {
      if (input.declared[axis] != kOpenSize && input.declared[axis] != input.shape[axis]) {
        return fmt::format(
            "The model was exported with a size of {} for axis {} of \"{}\", not {}. If that is "
            "the cause, export it with that axis dynamic.",
            input.declared[axis], axis, input.name, input.shape[axis]);
      }
    }
  }
  return "";
}

NetParameter Import(const onnx::ModelProto& model, const std::string& folder,
                    const std::vector<ModelInput>& inputs) {
  GraphImport imported(model, folder, inputs);
  const std::map<std::string, Shape> required =
      RequiredShapes(inputs, imported.Outline(), [&](const std::vector<ModelInput>& others) {
        return GraphImport(model, folder, others).Outline();
      });
  NetParameter net = std::move(imported).Finish();
  for (LayerParameter& layer : *net.mutable_layer()) {
    if (layer.type() == "Input" && required.count(layer.top(0)) > 0) {
      const Shape& sizes = required.at(layer.top(0));
      layer.mutable_input_param()->mutable_required_shape()->mutable_dim()->Add(sizes.begin(),
                                                                                sizes.end());
    }
  }
  net.MergeFrom(MetadataOf(model));
  return net;
}

}  // namespace
}  // namespace from_onnx

NetParameter ImportOnnx(const onnx::ModelProto& model, const ImportOptions& options) {
  DOPPIO_REQUIRE(model.graph().output_size() > 0,
                 "this is no ONNX model: it has no graph with outputs.");
  const auto inputs = from_onnx::InputsOf(model.graph(), options.input_shapes);
  try {
    return from_onnx::Import(model, options.folder, inputs);
  } catch (const Error& error) {
    const std::string hint = from_onnx::HintOnFixedSizes(inputs);
    throw hint.empty() ? error : error.WithAdvice(hint);
  }
}

}  // namespace caffe
