#include "exchange/import/layer_names.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>
#include <vector>

#include <fmt/format.h>

namespace caffe::from_onnx {
namespace {

// In lower case, with one underscore for each stretch of punctuation inside.
std::string Plain(const std::string& text) {
  std::string plain;
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) != 0) {
      plain += std::tolower(letter);
    } else if (!plain.empty() && plain.back() != '_') {
      plain += '_';
    }
  }
  return plain.substr(0, plain.find_last_not_of('_') + 1);
}

bool StartsWith(const std::string& text, const std::string& start) {
  return text.rfind(start, 0) == 0;
}

// TorchScript repeats a module's name in those of its numbered children: "layer1/layer1.0".
std::vector<std::string> ScopesOf(const std::string& path) {
  std::vector<std::string> scopes;
  std::istringstream parts(path);
  for (std::string part; std::getline(parts, part, '/');) {
    if (!scopes.empty() && StartsWith(Plain(part), scopes.back() + "_") &&
        part.find('.') != part.npos) {
      scopes.pop_back();
    }
    if (!Plain(part).empty()) {
      scopes.push_back(Plain(part));
    }
  }
  return scopes;
}

// "conv1" of "conv1.weight", or empty.
std::string OwnerOfWeights(const onnx::NodeProto& node) {
  const std::string suffix = ".weight";
  const std::string weights = node.input_size() > 1 ? node.input(1) : "";
  const size_t stem = weights.size() - std::min(weights.size(), suffix.size());
  return weights.substr(stem) == suffix ? Plain(weights.substr(0, stem)) : "";
}

// PyTorch calls the nodes of an inlined function "n0", "n1_2" and so on, which says nothing.
std::string PathOf(const onnx::NodeProto& node) {
  const std::string& name = node.name();
  if (StartsWith(name, "n") && name.find_first_not_of("0123456789_", 1) == name.npos) {
    return "";
  }
  return StartsWith(name, "node_") ? name.substr(5) : name;
}

}  // namespace

std::string LayerNameFor(const onnx::NodeProto& node) {
  std::string owner = OwnerOfWeights(node);
  if (!owner.empty()) {
    return owner;
  }
  const std::string type = Plain(node.op_type());
  std::vector<std::string> scopes = ScopesOf(PathOf(node));
  if (scopes.size() > 1 && scopes.back() == type) {
    const bool has_weights = type == "conv" || type == "convtranspose" || type == "gemm";
    const std::string& module = scopes[scopes.size() - 2];
    if (has_weights || module.find(type) != module.npos || module.find("pool") != module.npos) {
      scopes.pop_back();
    }
  }
  return scopes.empty() ? type : fmt::format("{}", fmt::join(scopes, "_"));
}

}  // namespace caffe::from_onnx
