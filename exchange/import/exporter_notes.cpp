#include "exchange/import/exporter_notes.hpp"

#include <algorithm>
#include <set>
#include <sstream>

namespace caffe::from_onnx {
namespace {

// The numbers of `metadata_props`.
constexpr int kGraphMetadata = 16;
constexpr int kNodeMetadata = 9;
constexpr int kValueMetadata = 4;

std::string NoteOf(const google::protobuf::Message& owner, int number, const char* key) {
  for (const auto& entry : NewerField<onnx::StringStringEntryProto>(owner, number)) {
    if (entry.key() == key) {
      return entry.value();
    }
  }
  return "";
}

// The words of a Python list of strings, or of any text, that stand in single quotes.
Names QuotedWords(const std::string& text) {
  Names words;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts, part, '\'') && std::getline(parts, part, '\'');) {
    words.push_back(part);
  }
  return words;
}

// From lines such as "p_fc_weight: PARAMETER target='fc.weight'".
std::set<Name> ParametersIn(const std::string& signature) {
  std::set<Name> parameters;
  std::istringstream lines(signature);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(": PARAMETER ") != std::string::npos) {
      const Names words = QuotedWords(line);
      parameters.insert(words.begin(), words.end());
    }
  }
  return parameters;
}

}  // namespace

std::string ModuleOf(const onnx::NodeProto& node) {
  // From the outermost module inwards, and then the node itself.
  const Names scopes = QuotedWords(NoteOf(node, kNodeMetadata, "pkg.torch.onnx.name_scopes"));
  const bool has_module =
      scopes.size() > 1 && scopes[scopes.size() - 2].find("empty_nn_module_stack") == Name::npos;
  return has_module ? scopes[scopes.size() - 2] : "";
}

void NoteParameters(const onnx::GraphProto& graph, std::map<Name, Constant>* constants) {
  const std::set<Name> parameters = ParametersIn(
      NoteOf(graph, kGraphMetadata, "pkg.torch.export.ExportedProgram.graph_signature"));
  for (const onnx::ValueInfoProto& info : graph.value_info()) {
    const auto constant = constants->find(info.name());
    if (constant == constants->end() || parameters.empty()) {
      continue;
    }
    const auto note = [&](const char* key) { return NoteOf(info, kValueMetadata, key); };
    const std::string kind = note("pkg.torch.export.graph_signature.InputSpec.kind");
    const Names sources = QuotedWords(note("pkg.onnxscript.optimizer.folded_from"));
    Names learnt;
    std::copy_if(sources.begin(), sources.end(), std::back_inserter(learnt),
                 [&](const Name& source) { return parameters.count(source) > 0; });
    if (!kind.empty() || !sources.empty()) {
      constant->second.was_parameter = kind == "PARAMETER" || !learnt.empty();
      constant->second.made_from = learnt.size() == 1 ? learnt[0] : "";
    }
  }
}

}  // namespace caffe::from_onnx
