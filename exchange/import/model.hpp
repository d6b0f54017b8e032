// The intermediate form between an ONNX model and a net. Each import pass changes it in place.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "exchange/unique_names.hpp"
#include "layers/operators/attributes.hpp"

namespace caffe::from_onnx {

using operators::Attributes;
using operators::Describe;
using operators::Integers;
using Graph = OperatorParameter::Graph;
using Node = OperatorParameter::Node;
using Name = std::string;
using Names = std::vector<Name>;

// An initialiser, the value of a Constant node, or a setting that a pass has made.
struct Constant {
  Tensor value;
  bool is_initializer = false;
  // Whether it was a parameter or was derived from one, if the exporter recorded that.
  std::optional<bool> was_parameter = std::nullopt;
  // The one parameter that the exporter made it from, as by transposing, or "".
  std::string made_from = {};
  bool trains = false;

  // Whether it is written in the prototxt instead of the weight file.
  bool is_inline() const;
};

// Marks a dynamic size.
constexpr int64_t kOpenSize = -1;

struct ModelInput {
  Name name;
  ElementType type;
  std::optional<Shape> declared;
  std::vector<std::string> size_names;  // For each axis, such as "batch" or "".
  Shape shape = {};                     // What the net is built for.
  // The nodes would accept another batch size, but would mix the items.
  bool needs_its_batch = false;
};

struct ModelOutput {
  std::string name;
  std::optional<ElementType> type;
};

// Value names are unique across all the model's graphs, and the constants of all graphs are stored
// here. The operators have the semantics of operators::kOpset.
struct Model {
  std::string name;
  std::vector<ModelInput> inputs;
  std::vector<ModelOutput> outputs;  // One for each of the graph's.
  Graph graph;
  std::map<Name, Constant> constants;
  // Keyed by the output of an Attention node, since that operator has no dropout attribute.
  std::map<Name, float> attention_dropout;
  // Keyed by the int8 weights of a node that will become an int8 layer.
  std::map<Name, Quantization> input_quantization;
  UniqueNames names;

  const Constant* FindConstant(const Name& value) const;
  // The elements of a constant that does not train and is no weight; else undefined.
  Tensor Setting(const Name& value) const;
  // Whether the value is a non-trainable constant whose elements all equal `number`.
  bool IsFrozenAt(double number, const Name& value) const;
  Name AddConstant(const Tensor& value);
  Name AddConstant(const Integers& list);
  // A node with one new output.
  Node NewNode(const std::string& name, const std::string& op, const Names& inputs);
};

inline const std::string& OpOf(const Node& node) { return node.operator_param().op(); }
inline Attributes AttributesOf(const Node& node) { return Attributes(node.operator_param()); }
// "" if the node leaves it out.
const Name& InputOf(const Node& node, int index);
void SetInput(int index, const Name& value, Node* node);
OperatorParameter::Attribute* SetAttribute(const std::string& name, Node* node);

// The outer-scope values that the node's subgraphs read, each listed once.
Names CapturesOf(const Node& node);
// The node's inputs that are not omitted, then its captures.
Names ReadBy(const Node& node);
// How often each value is read, by a node or as an output.
std::map<Name, int> ReaderCounts(const Graph& graph);

bool IsOneOf(const std::string& word, std::initializer_list<const char*> words);

}  // namespace caffe::from_onnx
