#include "exchange/class_names.hpp"

#include <algorithm>

#include "io/json.hpp"

namespace caffe {
namespace {

constexpr char kClassNamesKey[] = "class_names";
constexpr size_t kMostBytesOfNames = size_t{4} << 20;

}  // namespace

void AddClassNames(const std::vector<std::string>& names, onnx::ModelProto* model) {
  if (!names.empty()) {
    onnx::StringStringEntryProto* const entry = model->add_metadata_props();
    entry->set_key(kClassNamesKey);
    entry->set_value(JsonLine(names));
  }
}

std::vector<std::string> ClassNamesIn(const onnx::ModelProto& model) {
  for (const onnx::StringStringEntryProto& entry : model.metadata_props()) {
    if (entry.key() != kClassNamesKey || entry.value().size() > kMostBytesOfNames) {
      continue;
    }
    // An ordered object would take quadratic time to fill.
    const auto names = nlohmann::json::parse(entry.value(), nullptr, /*allow_exceptions=*/false);
    if (names.is_array() && std::all_of(names.begin(), names.end(),
                                        [](const auto& name) { return name.is_string(); })) {
      return names;
    }
  }
  return {};
}

}  // namespace caffe
