#include "c/loading.hpp"

#include <climits>
#include <utility>

#include <boost/algorithm/string/replace.hpp>

#include "base/check.hpp"
#include "c/memory_file.hpp"
#include "exchange/deploy.hpp"
#include "exchange/import/import.hpp"
#include "framework/definition/describe.hpp"
#include "framework/net/weight_files.hpp"
#include "framework/registry.hpp"
#include "io/file_kind.hpp"
#include "io/prototxt.hpp"

namespace caffe::c {
namespace {

// What messages call the caller's bytes. The extension marks the layers as imported.
constexpr const char* kOnnxInMemory = "<memory>.onnx";
constexpr const char* kModelInMemory = "<model in memory>";
constexpr const char* kWeightsInMemory = "<weights in memory>";

bool HasExternalData(const google::protobuf::Message& message) {
  if (message.GetDescriptor() == onnx::TensorProto::descriptor()) {
    return static_cast<const onnx::TensorProto&>(message).data_location() ==
           onnx::TensorProto::EXTERNAL;
  }
  const google::protobuf::Reflection& access = *message.GetReflection();
  vector<const google::protobuf::FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const auto* field : fields) {
    const int count = field->is_repeated() ? access.FieldSize(message, field) : 1;
    for (int i = 0; i < count && field->message_type() != nullptr; ++i) {
      if (HasExternalData(field->is_repeated() ? access.GetRepeatedMessage(message, field, i)
                                               : access.GetMessage(message, field))) {
        return true;
      }
    }
  }
  return false;
}

NetParameter ParseOnnx(std::string_view bytes) {
  NetParameter net = At(kModelInMemory, [&] {
    onnx::ModelProto model;
    DOPPIO_REQUIRE(bytes.size() <= INT_MAX && model.ParseFromArray(bytes.data(), bytes.size()) &&
                       model.has_graph(),
                   "it is cut short or damaged, or is neither an ONNX model nor a prototxt.");
    DOPPIO_REQUIRE(!HasExternalData(model), "it has external data. Load it from its file.");
    return ImportOnnx(std::move(model), {});
  });
  for (LayerParameter& layer : *net.mutable_layer()) {
    layer.mutable_source_location()->set_file(kOnnxInMemory);
  }
  return net;
}

NetParameter ParseDefinition(std::string_view bytes) {
  // A C string may come with its terminator, and a file with a byte-order mark.
  std::string_view text = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
  if (constexpr std::string_view kMark = "\xEF\xBB\xBF"; text.substr(0, kMark.size()) == kMark) {
    text.remove_prefix(kMark.size());
  }
  switch (const FileKind kind = KindOf(text)) {
    case FileKind::kText:
      return ParseNet(string(text), kModelInMemory);
    case FileKind::kBinary:
      return ParseOnnx(bytes);
    default:
      FailOnKind(kModelInMemory, kind, "an ONNX model or a prototxt");
  }
}

void RequireNoDataLayer(const NetParameter& net) {
  for (const LayerParameter& layer : net.layer()) {
    DOPPIO_REQUIRE(!layer.bottom().empty() || LayerRegistry<float>::Registry().count(layer.type()),
                   "{}: libdoppio has no such source of data. Use the model's deploy definition, "
                   "whose inputs are Input layers.",
                   Describe(layer));
  }
}

std::shared_ptr<Model> BuildModel(NetParameter definition, const std::optional<string>& weights) {
  definition = DeployLayersOf(std::move(definition));
  RequireNoDataLayer(definition);
  if (!weights) {
    return std::make_shared<Model>(std::move(definition));
  }
  FitBatchNormsToWeights({*weights}, &definition);
  const NetParameter metadata = ReadMetadata(*weights);
  if (definition.class_name().empty()) {
    *definition.mutable_class_name() = metadata.class_name();
  }
  if (definition.preprocessing().empty()) {
    *definition.mutable_preprocessing() = metadata.preprocessing();
  }
  auto model = std::make_shared<Model>(std::move(definition));
  const vector<string> missing = model->LoadWeights(*weights);
  DOPPIO_REQUIRE(missing.empty(),
                 "{} has no weights for the layer \"{}\". To load weights for only some layers, "
                 "call doppio_model_load_weights.",
                 *weights, missing[0]);
  return model;
}

}  // namespace

std::shared_ptr<Model> LoadModel(const string& path, const std::optional<string>& weights_path) {
  DOPPIO_REQUIRE(ExtensionOf(path) != ".caffemodel" && ExtensionOf(path) != ".safetensors",
                 "{} holds only weights. Give the prototxt first, and this as its weights.", path);
  DOPPIO_REQUIRE(!path.empty() && weights_path != "",
                 "a path is empty. For no weights, pass NULL.");
  return BuildModel(ReadNet(path), weights_path);
}

std::shared_ptr<Model> ParseModel(std::string_view bytes,
                                  const std::optional<std::string_view>& weights) {
  NetParameter definition = ParseDefinition(bytes);
  if (!weights) {
    return BuildModel(std::move(definition), std::nullopt);
  }
  const MemoryFile file(*weights);
  try {
    return BuildModel(std::move(definition), file.path());
  } catch (const Error& error) {
    throw Error(boost::replace_all_copy(string(error.what()), file.path(), kWeightsInMemory));
  }
}

}  // namespace caffe::c
