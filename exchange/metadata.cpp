#include "exchange/metadata.hpp"

#include <algorithm>

#include <google/protobuf/util/json_util.h>

#include "base/check.hpp"
#include "io/text/json.hpp"

namespace caffe {
namespace {

constexpr char kClassNamesKey[] = "class_names";
constexpr char kPreprocessingKey[] = "doppio.preprocessing";
constexpr size_t kMostBytesOfNames = size_t{4} << 20;

void AddEntry(const char* key, const std::string& value, onnx::ModelProto* model) {
  onnx::StringStringEntryProto* const entry = model->add_metadata_props();
  entry->set_key(key);
  entry->set_value(value);
}

std::vector<std::string> ParseClassNames(const std::string& text) {
  // An ordered object would take quadratic time to fill.
  const auto names = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto is_string = [](const auto& name) { return name.is_string(); };
  if (names.is_array() && std::all_of(names.begin(), names.end(), is_string)) {
    return names;
  }
  return {};
}

}  // namespace

void AddMetadata(const NetParameter& net, onnx::ModelProto* model) {
  if (!net.class_name().empty()) {
    const std::vector<std::string> names(net.class_name().begin(), net.class_name().end());
    AddEntry(kClassNamesKey, JsonLine(names), model);
  }
  if (!net.preprocessing().empty()) {
    NetParameter field;
    *field.mutable_preprocessing() = net.preprocessing();
    google::protobuf::util::JsonPrintOptions options;
    options.preserve_proto_field_names = true;
    std::string text;
    DOPPIO_REQUIRE(google::protobuf::util::MessageToJsonString(field, &text, options).ok(),
                   "the net's preprocessing cannot be written as JSON.");
    AddEntry(kPreprocessingKey, text, model);
  }
}

NetParameter MetadataOf(const onnx::ModelProto& model) {
  NetParameter net;
  for (const onnx::StringStringEntryProto& entry : model.metadata_props()) {
    if (entry.key() == kClassNamesKey && entry.value().size() <= kMostBytesOfNames) {
      const std::vector<std::string> names = ParseClassNames(entry.value());
      net.mutable_class_name()->Assign(names.begin(), names.end());
    } else if (entry.key() == kPreprocessingKey) {
      NetParameter field;
      DOPPIO_REQUIRE(google::protobuf::util::JsonStringToMessage(entry.value(), &field).ok(),
                     "its metadata \"{}\" is damaged.", kPreprocessingKey);
      net.mutable_preprocessing()->Swap(field.mutable_preprocessing());
    }
  }
  return net;
}

}  // namespace caffe
