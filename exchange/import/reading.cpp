#include "exchange/import/reading.hpp"

#include <algorithm>
#include <utility>

#include "base/allocator.hpp"
#include "base/check.hpp"
#include "exchange/conversion_errors.hpp"
#include "exchange/import/exporter_notes.hpp"
#include "exchange/import/sequences.hpp"
#include "exchange/import/upgrading.hpp"
#include "exchange/onnx_tensor.hpp"
#include "layers/operators/element_codes.hpp"
#include "layers/operators/table.hpp"

namespace caffe::from_onnx {
namespace {

using onnx::AttributeProto;

// Functions may call each other, and so make a small file endless.
constexpr int kDeepestCall = 32;
constexpr int kMostNodes = 1 << 20;
// FunctionProto's `attribute_proto`.
constexpr int kDefaultAttributes = 11;

bool IsStandardDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string QualifiedName(const std::string& domain, const std::string& op) {
  return IsStandardDomain(domain) ? op : domain + "." + op;
}

int64_t OpsetOf(const onnx::ModelProto& model) {
  for (const onnx::OperatorSetIdProto& set : model.opset_import()) {
    if (IsStandardDomain(set.domain())) {
      return set.version();
    }
  }
  return 1;
}

// With the module's path before it, where the exporter gives that apart.
std::string NameOfNode(const onnx::NodeProto& node) {
  const std::string& name =
      node.name().empty() && !node.output().empty() ? node.output(0) : node.name();
  const std::string module = ModuleOf(node);
  return module.empty() ? name : module + "/" + name;
}

// With only its name and its operator.
Node Headed(const onnx::NodeProto& stored) {
  Node node;
  node.set_name(NameOfNode(stored));
  node.mutable_operator_param()->set_op(QualifiedName(stored.domain(), stored.op_type()));
  return node;
}

bool MakesAnyOf(const onnx::NodeProto& node, const std::set<Name>& values) {
  return std::any_of(node.output().begin(), node.output().end(),
                     [&](const Name& name) { return !name.empty() && values.count(name) > 0; });
}

// Adds the values that those in `needed` depend on.
void AddNeededValues(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes,
                     std::set<Name>* needed) {
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (!MakesAnyOf(*node, *needed)) {
      continue;
    }
    needed->insert(node->input().begin(), node->input().end());
    for (const AttributeProto& attribute : node->attribute()) {
      for (const onnx::ValueInfoProto& output : attribute.g().output()) {
        needed->insert(output.name());
      }
      AddNeededValues(attribute.g().node(), needed);
    }
  }
}

// The oldest models give no types.
AttributeProto::AttributeType KindOf(const AttributeProto& attribute) {
  if (attribute.type() != AttributeProto::UNDEFINED) {
    return attribute.type();
  }
  const std::pair<bool, AttributeProto::AttributeType> kinds[] = {
      {attribute.has_i(), AttributeProto::INT},
      {attribute.has_f(), AttributeProto::FLOAT},
      {attribute.has_s(), AttributeProto::STRING},
      {attribute.has_t(), AttributeProto::TENSOR},
      {!attribute.floats().empty(), AttributeProto::FLOATS},
      {true, AttributeProto::INTS}};
  return std::find_if(std::begin(kinds), std::end(kinds), [](auto kind) { return kind.first; })
      ->second;
}

ModelInput InputFor(const onnx::ValueInfoProto& info) {
  DOPPIO_REQUIRE(info.type().has_tensor_type(), "it is not a tensor.");
  const onnx::TypeProto::Tensor& tensor = info.type().tensor_type();
  ModelInput input = {info.name(), operators::TypeOfCode(tensor.elem_type()), std::nullopt, {}};
  if (tensor.has_shape()) {
    input.declared = Shape();
    for (const auto& size : tensor.shape().dim()) {
      const bool fixed = size.has_dim_value() && size.dim_value() >= 0;
      input.declared->Append(fixed ? size.dim_value() : kOpenSize);
      input.size_names.push_back(size.dim_param());
    }
  }
  return input;
}

class ModelReader {
 public:
  ModelReader(const onnx::ModelProto& stored, std::string path)
      : stored_(stored), path_(std::move(path)), opset_(OpsetOf(stored)) {
    for (const onnx::FunctionProto& function : stored.functions()) {
      functions_[QualifiedName(function.domain(), function.name())] = &function;
    }
  }

  Model Read() && {
    const onnx::GraphProto& graph = stored_.graph();
    model_.name = graph.name();
    model_.names.Reserve("");
    Namespace names;
    ReadInputs(graph, &names);
    ReadBody(graph, &names, &model_.graph);
    conversion_errors_.RequireNone("node", "imported");
    for (const onnx::ValueInfoProto& output : graph.output()) {
      const int code = output.type().tensor_type().elem_type();
      model_.outputs.push_back({output.name(), std::nullopt});
      if (code != onnx::TensorProto::UNDEFINED) {
        model_.outputs.back().type = At(fmt::format("the output \"{}\"", output.name()),
                                        [&] { return operators::TypeOfCode(code); });
      }
    }
    NoteParameters(graph, &model_.constants);
    return std::move(model_);
  }

 private:
  // What the names in one graph or function stand for.
  struct Namespace {
    const Namespace* outer = nullptr;
    std::map<Name, Name> values = {};
    std::map<std::string, const AttributeProto*> arguments = {};  // Of the function.
    int depth = 0;

    const Name& Find(const Name& name) const {
      const auto found = values.find(name);
      DOPPIO_REQUIRE(found != values.end() || outer != nullptr,
                     "\"{}\" is used, but no earlier node makes it.", name);
      return found != values.end() ? found->second : outer->Find(name);
    }
  };

  Name Declare(const Name& name, Namespace* names) {
    return names->values[name] = model_.names.Take(name);
  }

  // Before IR version 4, the weights are listed as inputs too.
  void ReadInputs(const onnx::GraphProto& graph, Namespace* names) {
    std::set<Name> initializers;
    for (const onnx::TensorProto& tensor : graph.initializer()) {
      initializers.insert(tensor.name());
    }
    for (const onnx::ValueInfoProto& info : graph.input()) {
      if (initializers.count(info.name()) == 0) {
        At(fmt::format("the input \"{}\"", info.name()), [&] {
          DOPPIO_REQUIRE(!info.name().empty() && Declare(info.name(), names) == info.name(),
                         "each input needs a name of its own.");
          model_.inputs.push_back(InputFor(info));
        });
      }
    }
  }

  void ReadBody(const onnx::GraphProto& stored, Namespace* names, Graph* graph) {
    DOPPIO_REQUIRE(stored.sparse_initializer().empty(), "sparse constants are not supported.");
    std::set<Name> needed;
    for (const onnx::ValueInfoProto& output : stored.output()) {
      needed.insert(output.name());
    }
    AddNeededValues(stored.node(), &needed);
    for (const onnx::TensorProto& tensor : stored.initializer()) {
      if (needed.count(tensor.name()) > 0) {
        const Name name = Declare(tensor.name(), names);
        At(fmt::format("the constant \"{}\"", tensor.name()), [&] {
          model_.constants[name] = {FromOnnxTensor(tensor, path_), /*is_initializer=*/true};
        });
      }
    }
    for (const onnx::NodeProto& node : stored.node()) {
      if (!MakesAnyOf(node, needed)) {
        continue;
      }
      // The first obstacle in a node's graph is that node's.
      Node headed = Headed(node);
      const std::string place = Describe(headed);
      const auto read = [&] { ReadNode(node, std::move(headed), names, graph); };
      if (names->depth > 0) {
        At(place, read);
      } else if (!conversion_errors_.Try(place, read)) {
        for (const Name& output : node.output()) {
          Declare(output, names);  // So that the next nodes can be tried.
        }
      }
    }
    for (const onnx::ValueInfoProto& output : stored.output()) {
      DOPPIO_REQUIRE(!output.name().empty(), "an output has no name.");
      sequences_.RequireTensor(names->Find(output.name()));
      graph->add_output(names->Find(output.name()));
    }
  }

  void ReadNode(const onnx::NodeProto& stored, Node node, Namespace* names, Graph* graph) {
    DOPPIO_REQUIRE(++node_count_ <= kMostNodes, "the model has more than {} nodes.", kMostNodes);
    DOPPIO_REQUIRE(opset_ <= operators::kOpset,
                   "the model's opset is {}, but the newest that is supported is {}.", opset_,
                   operators::kOpset);
    for (const Name& input : stored.input()) {
      node.add_input(input.empty() ? input : names->Find(input));
    }
    // An empty name at the end means the same as none.
    while (!node.input().empty() && node.input().rbegin()->empty()) {
      node.mutable_input()->RemoveLast();
    }
    const std::map<std::string, const AttributeProto*> attributes = AttributesIn(stored, *names);
    if (const auto function = functions_.find(OpOf(node)); function != functions_.end()) {
      Call(*function->second, stored, node, {nullptr, {}, attributes, names->depth + 1}, names,
           graph);
    } else if (OpOf(node) == "Constant") {
      DOPPIO_REQUIRE(attributes.size() == 1 && stored.output_size() == 1,
                     "it must have one attribute and one output.");
      const Tensor value = ValueOf(*attributes.begin()->second);
      RequireMemory(constant_bytes_ += value.bytes());  // A function has its own at each call.
      model_.constants[Declare(stored.output(0), names)] = {value};
    } else {
      for (const auto& [name, attribute] : attributes) {
        ReadAttribute(*attribute, *names, SetAttribute(name, &node));
      }
      for (const Name& output : stored.output()) {
        node.add_output(output.empty() ? model_.names.Take("unused") : Declare(output, names));
      }
      DOPPIO_REQUIRE(!node.output().empty(), "it has no outputs.");
      for (Node& upgraded : Upgraded(std::move(node), opset_, &model_)) {
        for (Node& part : sequences_.Replace(std::move(upgraded), &model_)) {
          operators::RequireSupportedOperator(part.operator_param());
          *graph->add_node() = std::move(part);
        }
      }
    }
  }

  // With a function's arguments in the place of references to them.
  static std::map<std::string, const AttributeProto*> AttributesIn(const onnx::NodeProto& node,
                                                                   const Namespace& names) {
    std::map<std::string, const AttributeProto*> attributes;
    for (const AttributeProto& attribute : node.attribute()) {
      if (attribute.ref_attr_name().empty()) {
        attributes[attribute.name()] = &attribute;
      } else if (names.arguments.count(attribute.ref_attr_name()) > 0) {
        attributes[attribute.name()] = names.arguments.at(attribute.ref_attr_name());
      }
    }
    return attributes;
  }

  void Call(const onnx::FunctionProto& function, const onnx::NodeProto& stored, const Node& node,
            Namespace inner, Namespace* names, Graph* graph) {
    DOPPIO_REQUIRE(inner.depth <= kDeepestCall && node.input_size() <= function.input_size() &&
                       stored.output_size() <= function.output_size(),
                   "it does not fit the function of that name, or that calls itself.");
    const auto defaults = NewerField<AttributeProto>(function, kDefaultAttributes);
    for (const AttributeProto& attribute : defaults) {
      inner.arguments.emplace(attribute.name(), &attribute);
    }
    for (int i = 0; i < function.input_size(); ++i) {
      inner.values[function.input(i)] = InputOf(node, i);
    }
    const int first = graph->node_size();
    for (const onnx::NodeProto& step : function.node()) {
      Node part = Headed(step);
      At(Describe(part), [&] { ReadNode(step, std::move(part), &inner, graph); });
    }
    for (int i = first; i < graph->node_size(); ++i) {
      graph->mutable_node(i)->set_name(node.name() + "/" + OpOf(graph->node(i)));
    }
    for (int i = 0; i < stored.output_size(); ++i) {
      const Name& value = inner.Find(function.output(i));
      DOPPIO_REQUIRE(!value.empty(), "it gives an input that is left out as an output.");
      names->values[stored.output(i)] = value;
    }
  }

  Tensor ValueOf(const AttributeProto& attribute) const {
    const auto list = [](const auto& numbers, ElementType type) {
      return Tensor::FromBytes(numbers.data(), {numbers.size()}, type);
    };
    switch (KindOf(attribute)) {
      case AttributeProto::TENSOR:
        return FromOnnxTensor(attribute.t(), path_);
      case AttributeProto::FLOAT:
        return Tensor::FromVector<float>({}, {attribute.f()});
      case AttributeProto::INT:
        return Tensor::FromVector<int64_t>({}, {attribute.i()});
      case AttributeProto::FLOATS:
        return list(attribute.floats(), ElementType::kFloat32);
      case AttributeProto::INTS:
        return list(attribute.ints(), ElementType::kInt64);
      default:
        Fail("its attribute \"{}\" is not supported.", attribute.name());
    }
  }

  void ReadAttribute(const AttributeProto& stored, const Namespace& names,
                     OperatorParameter::Attribute* attribute) {
    switch (KindOf(stored)) {
      case AttributeProto::INT:
        return attribute->set_i(stored.i());
      case AttributeProto::FLOAT:
        return attribute->set_f(stored.f());
      case AttributeProto::STRING:
        return attribute->set_s(stored.s());
      case AttributeProto::INTS:
        return attribute->mutable_ints()->CopyFrom(stored.ints());
      case AttributeProto::FLOATS:
        return attribute->mutable_floats()->CopyFrom(stored.floats());
      case AttributeProto::STRINGS:
        return attribute->mutable_strings()->CopyFrom(stored.strings());
      case AttributeProto::GRAPH: {
        DOPPIO_REQUIRE(names.depth < kDeepestCall, "its graphs are nested too deeply.");
        Namespace inner = {&names, {}, names.arguments, names.depth + 1};
        for (const onnx::ValueInfoProto& input : stored.g().input()) {
          attribute->mutable_g()->add_input(Declare(input.name(), &inner));
        }
        return ReadBody(stored.g(), &inner, attribute->mutable_g());
      }
      default:
        *attribute->mutable_t() = operators::ConstantOf(ValueOf(stored));
    }
  }

  const onnx::ModelProto& stored_;
  const std::string path_;
  const int64_t opset_;
  std::map<std::string, const onnx::FunctionProto*> functions_;
  Model model_;
  SequenceRemover sequences_;
  ConversionErrors conversion_errors_;
  int node_count_ = 0;
  size_t constant_bytes_ = 0;
};

}  // namespace

Model ReadModel(const onnx::ModelProto& stored, const std::string& path) {
  DOPPIO_REQUIRE(stored.graph().output_size() > 0,
                 "this is no ONNX model: it has no graph with outputs.");
  return ModelReader(stored, path).Read();
}

}  // namespace caffe::from_onnx
