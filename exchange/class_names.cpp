#include "exchange/class_names.hpp"

#include <algorithm>

#include "io/json.hpp"

namespace caffe {
namespace {

constexpr char kClassNamesKey[] = "class_names";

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
    // Nothing inside an element is kept, so deep nesting costs no stack.
    const auto is_shallow = [](int depth, Json::parse_event_t, Json&) { return depth <= 1; };
    const Json names = entry.key() == kClassNamesKey
                           ? Json::parse(entry.value(), is_shallow, /*allow_exceptions=*/false)
                           : Json();
    if (names.is_array() && std::all_of(names.begin(), names.end(),
                                        [](const Json& name) { return name.is_string(); })) {
      return names;
    }
  }
  return {};
}

}  // namespace caffe
