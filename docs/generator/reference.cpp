#include "docs/generator/reference.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "docs/generator/layer_types.hpp"
#include "docs/generator/schema.hpp"
#include "layers/operators/table.hpp"

namespace caffe::docs {
namespace {

constexpr char kIntroduction[] =
    R"(<!-- Written by ./dev docs from the comments in proto/caffe.proto and layers/. Edit those. -->
# Reference of layers and options

Every type of layer, then the options of [nets](#netparameter), of [all layers](#layerparameter), of
[fillers](#fillerparameter), of [data transformation](#transformationparameter), of
[losses](#lossparameter) and of [the solver](#solverparameter).

The numbers of bottoms and tops are those under the default options. A layer that runs in place may
be given one blob as its first bottom and its top.
)";

// The messages that belong to no one type of layer.
const std::vector<std::string> kSharedMessages = {
    "NetParameter",  "LayerParameter", "ParamSpec",    "FillerParameter", "TransformationParameter",
    "LossParameter", "NetState",       "NetStateRule", "BlobShape",       "SolverParameter",
};

std::string OptionsNames(const LayerType& type) {
  std::string names;
  for (const FieldDescriptor* block : type.options) {
    names += fmt::format("{}`{}`", names.empty() ? "" : " or ", block->name());
  }
  return names;
}

std::string Overview(const std::vector<LayerType>& types) {
  std::string table =
      "\n| Type | Family | Bottoms | Tops | In place | Gradient | Options |\n"
      "| --- | --- | --- | --- | --- | --- | --- |\n";
  std::set<std::string> anchors;
  for (const LayerType& type : types) {
    // Markdown numbers a heading that differs from an earlier one only in case, as Lstm does.
    std::string link = Link(type.name);
    if (!anchors.insert(link.substr(link.find('#'))).second) {
      link.insert(link.size() - 1, "-1");
    }
    table += fmt::format("| {} | {} | {} | {} | {} | {} | {} |\n", link, type.family, type.bottoms,
                         type.tops, type.in_place ? "yes" : "no", type.gradient ? "yes" : "no",
                         OptionsNames(type));
  }
  return table;
}

// What the comment above a layer's options adds to its description. The first sentence only sums
// up the layer again.
std::string Remarks(const LayerType& type) {
  const std::string comment = Comment(*type.options[0]->message_type());
  const size_t stop = comment.find(". ");
  return comment == type.description || stop == std::string::npos ? "" : comment.substr(stop + 1);
}

std::string OperatorTable() {
  std::map<std::vector<std::string>, std::vector<std::string>> by_attributes;
  for (const auto& [name, known] : operators::Operators()) {
    std::vector<std::string> attributes = known.attributes;
    std::sort(attributes.begin(), attributes.end());
    by_attributes[attributes].push_back(name);
  }
  std::set<std::string> rows;
  for (const auto& [attributes, names] : by_attributes) {
    rows.insert(fmt::format("| {} | {} |\n", fmt::join(names, ", "), fmt::join(attributes, ", ")));
  }
  return fmt::format(
      "\n## ONNX's operators\n\nThe `op` of an [Operator](#operator) layer is one of these. "
      "FakeQuantize is [Doppio's own](precision.md#int8-and-onnx).\n\n"
      "| Operators | Attributes |\n| --- | --- |\n{}",
      fmt::join(rows, ""));
}

std::string LayerSection(const LayerType& type) {
  std::string section = fmt::format("\n### {}\n\n{}", type.name, type.description);
  section += (type.options.empty() ? "" : Remarks(type)) + "\n";
  for (const FieldDescriptor* block : type.options) {
    section += fmt::format("\nIn `{}`:\n\n{}", block->name(),
                           OptionTable(Fields(*block->message_type()), kSharedMessages));
  }
  return section;
}

std::string FamilyHeading(std::string family) {
  if (IsFork(family)) {
    return fmt::format("\n## Layers from forks: {}\n", family.substr(family.find('/') + 1));
  }
  family[0] = static_cast<char>(std::toupper(family[0]));
  return fmt::format("\n## {} layers\n", family);
}

std::string SharedSection(const Descriptor& message) {
  std::vector<const FieldDescriptor*> fields;
  for (const FieldDescriptor* field : Fields(message)) {
    if (OwnersOf(*field).empty()) {
      fields.push_back(field);
    }
  }
  return fmt::format("\n### {}\n\n{}\n\n{}", message.name(), Comment(message),
                     OptionTable(fields, kSharedMessages));
}

}  // namespace

std::string ReferencePage() {
  const std::vector<LayerType> types = LayerTypes();
  std::string page = kIntroduction + Overview(types);
  std::string family;
  for (const LayerType& type : types) {
    if (type.family != family) {
      family = type.family;
      page += FamilyHeading(family);
    }
    page += LayerSection(type);
  }
  page += OperatorTable();
  page += "\n## Nets, shared options and the solver\n";
  for (const std::string& name : kSharedMessages) {
    page += SharedSection(Message(name));
  }
  return page;
}

}  // namespace caffe::docs
