#include "docs/generator/layer_types.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <regex>
#include <sstream>
#include <utility>

#include "base/check.hpp"
#include "framework/registry.hpp"
#include "io/file.hpp"

namespace caffe::docs {
namespace {

using Registry = LayerRegistry<float>;

// Notes the family and the comment of each class in `header` that is one of `types`.
void ReadHeader(const std::filesystem::path& header, std::map<std::string, LayerType>* types) {
  static const std::regex kClass(R"(class (\w+)Layer .*|DOPPIO_FUNCTION_LAYER\((\w+)\);)");
  std::istringstream lines(ReadFile(header));
  std::string comment;
  for (std::string line; std::getline(lines, line);) {
    std::smatch match;
    if (std::regex_match(line, match, kClass)) {
      const auto type = types->find(match.str(1) + match.str(2));
      if (type != types->end()) {
        type->second.family = header.parent_path().lexically_relative("layers");
        type->second.description = Markdown(comment);
      }
    }
    if (line.rfind("//", 0) == 0) {
      comment += line.substr(2) + "\n";
    } else if (line.rfind("template ", 0) != 0) {
      comment.clear();
    }
  }
}

std::vector<const FieldDescriptor*> OptionsOf(const std::string& type) {
  std::vector<const FieldDescriptor*> blocks;
  for (const FieldDescriptor* field : Fields(Message("LayerParameter"))) {
    const std::vector<std::string> owners = OwnersOf(*field);
    if (std::count(owners.begin(), owners.end(), type) > 0) {
      blocks.push_back(field);
    }
  }
  return blocks;
}

// A count of -1 is no limit.
std::string CountRange(int exact, int least, int most) {
  if (exact >= 0) {
    return std::to_string(exact);
  }
  least = std::max(least, 0);
  return most < 0 ? fmt::format("{} or more", least) : fmt::format("{} to {}", least, most);
}

LayerType FromRegistry(const std::string& name) {
  LayerParameter param;
  param.set_type(name);
  const auto layer = Registry::CreateLayer(param);
  LayerType type;
  type.name = name;
  type.options = OptionsOf(name);
  type.bottoms =
      CountRange(layer->ExactNumBottomBlobs(), layer->MinBottomBlobs(), layer->MaxBottomBlobs());
  type.tops =
      layer->EqualNumBottomTopBlobs()
          ? "1 for each bottom"
          : CountRange(layer->ExactNumTopBlobs(), layer->MinTopBlobs(), layer->MaxTopBlobs());
  type.in_place = Registry::Has(name, kInPlace);
  type.gradient = !Registry::Has(name, kNoGradient);
  return type;
}

}  // namespace

std::vector<std::string> OwnersOf(const FieldDescriptor& field) {
  static const std::regex kOwners(R"(Options of (.*) layers\.)");
  static const std::regex kSeparator(", | and ");
  const std::string comment = Comment(field);
  std::smatch match;
  if (!std::regex_match(comment, match, kOwners)) {
    return {};
  }
  return {std::sregex_token_iterator(match[1].first, match[1].second, kSeparator, -1),
          std::sregex_token_iterator()};
}

bool IsFork(const std::string& family) { return family.rfind("forks/", 0) == 0; }

std::vector<LayerType> LayerTypes() {
  std::map<std::string, LayerType> by_name;
  for (const std::string& name : Registry::LayerTypeList()) {
    by_name[name] = FromRegistry(name);
  }
  for (const auto& file : std::filesystem::recursive_directory_iterator("layers")) {
    if (file.path().extension() == ".hpp") {
      ReadHeader(file.path(), &by_name);
    }
  }
  std::vector<LayerType> types;
  for (auto& [name, type] : by_name) {
    if (type.description.empty() && !type.options.empty()) {
      type.description = Comment(*type.options[0]->message_type());
    }
    types.push_back(type);
  }
  const auto place = [](const LayerType& type) {
    return std::pair(IsFork(type.family), type.family);
  };
  std::stable_sort(types.begin(), types.end(),
                   [&](const LayerType& a, const LayerType& b) { return place(a) < place(b); });
  return types;
}

}  // namespace caffe::docs
