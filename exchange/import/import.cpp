#include "exchange/import/import.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/check.hpp"
#include "exchange/import/folding.hpp"
#include "exchange/import/layer_names.hpp"
#include "exchange/import/node.hpp"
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

// -1 for a size that is left open.
Shape DeclaredShape(const onnx::ValueInfoProto& info) {
  Shape shape;
  for (const auto& size : info.type().tensor_type().shape().dim()) {
    shape.Append(size.dim_value() > 0 ? size.dim_value() : -1);
  }
  return shape;
}

Shape InputShape(const onnx::ValueInfoProto& input) {
  Shape shape = DeclaredShape(input);
  if (shape.rank() > 0 && shape[0] < 0) {
    shape[0] = 1;
  }
  DOPPIO_REQUIRE(
      input.type().tensor_type().has_shape() && std::count(shape.begin(), shape.end(), -1) == 0,
      "the model leaves its sizes open, or has some of 0. Give them, as in "
      "--input_shape={}=1x3x224x224.",
      input.name());
  return shape;
}

std::string DescribeNode(const onnx::NodeProto& node) {
  const std::string& name =
      node.name().empty() && !node.output().empty() ? node.output(0) : node.name();
  const std::string domain = IsStandardDomain(node.domain()) ? "" : node.domain() + ".";
  return fmt::format("node \"{}\" ({}{})", name, domain, node.op_type());
}

// The values that the outputs depend on.
std::set<std::string> NeededValues(const onnx::GraphProto& graph) {
  std::set<std::string> needed;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    needed.insert(output.name());
  }
  const auto is_needed = [&](const std::string& name) { return needed.count(name) > 0; };
  for (auto node = graph.node().rbegin(); node != graph.node().rend(); ++node) {
    if (std::any_of(node->output().begin(), node->output().end(), is_needed)) {
      needed.insert(node->input().begin(), node->input().end());
      needed.erase("");
    }
  }
  return needed;
}

class GraphImport {
 public:
  GraphImport(const onnx::ModelProto& model, const ImportOptions& options)
      : graph_(model.graph()),
        options_(options),
        opset_(OpsetOf(model)),
        needed_(NeededValues(graph_)) {}

  NetParameter Run() && {
    for (const onnx::TensorProto& stored : graph_.initializer()) {
      if (IsNeeded(stored.name())) {
        values_[stored.name()] = Operand(At(fmt::format("the constant \"{}\"", stored.name()), [&] {
          return FromOnnxTensor(stored, options_.folder);
        }));
      }
    }
    AddInputs();
    Obstacles obstacles;
    for (const onnx::NodeProto& node : graph_.node()) {
      const auto is_needed = [&](const std::string& name) { return IsNeeded(name); };
      if (std::any_of(node.output().begin(), node.output().end(), is_needed)) {
        obstacles.Try(DescribeNode(node), [&] { AddNode(node); });
        StandInForMissingOutputs(node);
      }
    }
    obstacles.RequireNone("node", "imported");
    const OperandList outputs = NamedOutputs();
    net_.RunInPlace();
    return std::move(net_).Finish(graph_.name(), outputs);
  }

 private:
  bool IsNeeded(const std::string& value) const { return needed_.count(value) > 0; }

  void AddInputs() {
    // Before IR version 4, the weights are listed as inputs too.
    std::set<std::string> constants;
    for (const onnx::TensorProto& stored : graph_.initializer()) {
      constants.insert(stored.name());
    }
    std::map<std::string, Shape> given = options_.input_shapes;
    for (const onnx::ValueInfoProto& input : graph_.input()) {
      if (constants.count(input.name()) == 0) {
        auto shape = given.extract(given.count(input.name()) > 0 ? input.name() : "");
        At(fmt::format("the input \"{}\"", input.name()),
           [&] { AddInput(input, shape.empty() ? InputShape(input) : shape.mapped()); });
      }
    }
    DOPPIO_REQUIRE(given.empty(), "the model has no input \"{}\". Its inputs are \"{}\".",
                   given.begin()->first, fmt::join(inputs_, "\", \""));
  }

  void AddInput(const onnx::ValueInfoProto& input, const Shape& shape) {
    DOPPIO_REQUIRE(input.type().has_tensor_type(), "it is not a tensor.");
    if (IsInteger(FromOnnxType(input.type().tensor_type().elem_type()))) {
      whole_numbers_.insert(input.name());
    }
    values_[input.name()] = net_.AddInput(input.name(), shape);
    inputs_.push_back(input.name());
  }

  void AddNode(const onnx::NodeProto& proto) {
    const auto importer = Importers().find(proto.op_type());
    const bool has_layers = importer != Importers().end();
    DOPPIO_REQUIRE(IsStandardDomain(proto.domain()) && (has_layers || IsFoldable(proto.op_type())),
                   "the operator is not supported.");
    OperandList inputs;
    for (const std::string& name : proto.input()) {
      if (lost_.count(name) > 0) {
        return;
      }
      DOPPIO_REQUIRE(name.empty() || values_.count(name) > 0,
                     "no earlier node makes its input \"{}\".", name);
      inputs.push_back(name.empty() ? Operand() : values_[name]);
    }
    const Node node(proto, opset_, std::move(inputs), options_.folder);
    OperandList outputs = {};
    if (const Tensor folded = Folded(node); folded.defined()) {
      outputs.emplace_back(folded);
    } else {
      DOPPIO_REQUIRE(has_layers, "the operator is supported only on constants and sizes.");
      TrackWholeNumbers(proto, node);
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

  // Blobs hold real numbers, which serve for whole ones until something should round.
  void TrackWholeNumbers(const onnx::NodeProto& proto, const Node& node) {
    const std::string& type = node.type();
    const bool takes_whole = node.x().is_constant() ? IsInteger(node.x().constant.type())
                                                    : whole_numbers_.count(proto.input(0)) > 0;
    bool gives_whole = takes_whole || type == "ArgMax";
    if (type == "Cast") {
      gives_whole = IsInteger(FromOnnxType(node.Int("to", 0)));
      DOPPIO_REQUIRE((takes_whole || !gives_whole) && node.Int("to", 0) != onnx::TensorProto::BOOL,
                     "no layer rounds to whole numbers or to booleans.");
    }
    DOPPIO_REQUIRE(!takes_whole || (type != "Div" && type != "ReduceMean" && type != "Pow"),
                   "no layer rounds as it does on whole numbers.");
    if (gives_whole) {
      whole_numbers_.insert(proto.output().begin(), proto.output().end());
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
               std::count(shape.begin(), shape.end(), -1) == 0;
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
  OperandList NamedOutputs() {
    OperandList outputs;
    for (const onnx::ValueInfoProto& output : graph_.output()) {
      DOPPIO_REQUIRE(values_.count(output.name()) > 0, "no node makes the output \"{}\".",
                     output.name());
      outputs.push_back(values_[output.name()]);
    }
    net_.Prune(outputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::string& name = graph_.output(i).name();
      if (std::count(inputs_.begin(), inputs_.end(), name) == 0) {
        net_.BeginGroup(name);
        outputs[i] =
            At(fmt::format("the output \"{}\"", name), [&] { return net_.Unshared(outputs[i]); });
        net_.NameBlob(outputs[i], name);
      }
    }
    return outputs;
  }

  const onnx::GraphProto& graph_;
  const ImportOptions& options_;
  const int opset_;
  const std::set<std::string> needed_;
  NetBuilder net_;
  std::vector<std::string> inputs_;
  std::map<std::string, Operand> values_;
  std::set<std::string> whole_numbers_;
  std::set<std::string> lost_;  // What depends on an obstacle, and has no known shape.
};

}  // namespace
}  // namespace from_onnx

NetParameter ImportOnnx(const onnx::ModelProto& model, const ImportOptions& options) {
  DOPPIO_REQUIRE(model.graph().output_size() > 0,
                 "this is no ONNX model: it has no graph with outputs.");
  return from_onnx::GraphImport(model, options).Run();
}

}  // namespace caffe
