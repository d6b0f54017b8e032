#include "exchange/onnx_file.hpp"

#include <climits>
#include <filesystem>
#include <utility>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/file_kind.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/wire_reader.hpp"

namespace caffe {
namespace {

// Finds the tensors in a model's file, and has protobuf parse what is around their elements.
class OnnxFileReader {
 public:
  explicit OnnxFileReader(const std::string& path)
      : in_(path, "a binary ModelProto"), name_(std::filesystem::path(path).filename()) {}

  void Read(onnx::ModelProto* model) { ReadMessage(in_.whole(), model, 0); }

 private:
  using Field = google::protobuf::FieldDescriptor;

  // The most bytes of a message that is parsed whole.
  static constexpr uint64_t kLongestParsed = 1024;

  void ReadMessage(ByteRange rest, google::protobuf::Message* message, int depth) {
    if (message->GetDescriptor() == onnx::TensorProto::descriptor()) {
      ReadTensor(rest, static_cast<onnx::TensorProto*>(message));
      return;
    }
    const google::protobuf::Reflection& access = *message->GetReflection();
    uint64_t merged = rest.begin;
    WireField field;
    for (uint64_t start = rest.begin; in_.TakeField(&rest, &field); start = rest.begin) {
      const Field* const known =
          message->GetDescriptor()->FindFieldByNumber(WireLite::GetTagFieldNumber(field.tag));
      if (field.body.size() > kLongestParsed && known != nullptr &&
          known->type() == Field::TYPE_MESSAGE) {
        in_.Merge({merged, start}, message, depth);  // It refuses a depth past the limit.
        ReadMessage(field.body,
                    known->is_repeated() ? access.AddMessage(message, known)
                                         : access.MutableMessage(message, known),
                    depth + 1);
        merged = rest.begin;
      }
    }
    in_.Merge({merged, rest.end}, message, depth);
  }

  // A packed list of floats has the same bytes as raw data.
  void ReadTensor(ByteRange whole, onnx::TensorProto* tensor) {
    int parts = 0;
    WireField elements;
    ByteRange with_tag;
    ByteRange rest = whole;
    WireField field;
    for (uint64_t start = rest.begin; in_.TakeField(&rest, &field); start = rest.begin) {
      const int number = WireLite::GetTagFieldNumber(field.tag);
      if (number == onnx::TensorProto::kRawDataFieldNumber ||
          number == onnx::TensorProto::kFloatDataFieldNumber) {
        ++parts;
        elements = field;
        with_tag = {start, rest.begin};
      }
    }
    if (parts != 1 || elements.body.size() == 0) {
      in_.Merge(whole, tensor);
      return;
    }
    in_.Merge({whole.begin, with_tag.begin}, tensor);
    in_.Merge({with_tag.end, whole.end}, tensor);
    if (tensor->data_location() != onnx::TensorProto::EXTERNAL &&
        (elements.tag == BytesTag(onnx::TensorProto::kRawDataFieldNumber) ||
         tensor->data_type() == onnx::TensorProto::FLOAT)) {
      PointAt(elements.body, tensor);
    } else {
      in_.Merge(with_tag, tensor);
    }
  }

  void PointAt(ByteRange elements, onnx::TensorProto* tensor) const {
    tensor->set_data_location(onnx::TensorProto::EXTERNAL);
    tensor->clear_external_data();
    for (const auto& [key, value] : {std::pair("location", name_),
                                     {"offset", std::to_string(elements.begin)},
                                     {"length", std::to_string(elements.size())}}) {
      onnx::StringStringEntryProto& entry = *tensor->add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
  }

  WireReader in_;
  std::string name_;
};

}  // namespace

onnx::ModelProto ReadOnnx(const std::string& path) {
  onnx::ModelProto model;
  if (std::error_code ignored;
      std::filesystem::is_regular_file(path, ignored) && KindOfFile(path) == FileKind::kBinary) {
    OnnxFileReader reader(path);
    At(path, [&] { reader.Read(&model); });
  } else {
    ReadBinaryProto(path, &model);  // It reads a pipe, and says what any other file is.
  }
  return model;
}

std::string SerializeOnnx(const onnx::ModelProto& model) {
  const size_t size = model.ByteSizeLong();
  DOPPIO_REQUIRE(size <= INT_MAX, "the model is {}, and an ONNX file can hold 2 GiB.",
                 ByteSize(size));
  return model.SerializeAsString();
}

}  // namespace caffe
