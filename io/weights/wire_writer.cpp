#include "io/weights/wire_writer.hpp"

#include <climits>
#include <string>
#include <vector>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format.h>

#include "base/check.hpp"
#include "base/text.hpp"

namespace caffe {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::internal::WireFormat;
using google::protobuf::io::CodedOutputStream;

class WireWriter {
 public:
  WireWriter(FunctionRef<void(std::string_view)> sink, uint64_t piece)
      : sink_(sink), piece_(piece) {}

  void Write(const Message& message) const {
    if (message.ByteSizeLong() <= piece_) {
      sink_(message.SerializePartialAsString());
      return;
    }
    std::vector<const FieldDescriptor*> fields;
    message.GetReflection()->ListFields(message, &fields);
    for (const FieldDescriptor* field : fields) {
      WriteField(message, field);
    }
    Encode([&](CodedOutputStream* out) {
      WireFormat::SerializeUnknownFields(message.GetReflection()->GetUnknownFields(message), out);
    });
  }

 private:
  void WriteField(const Message& message, const FieldDescriptor* field) const {
    const google::protobuf::Reflection& access = *message.GetReflection();
    if (field->type() == FieldDescriptor::TYPE_MESSAGE && field->is_repeated()) {
      for (int i = 0; i < access.FieldSize(message, field); ++i) {
        WriteNested(field, access.GetRepeatedMessage(message, field, i));
      }
    } else if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
      WriteNested(field, access.GetMessage(message, field));
    } else if (field->type() == FieldDescriptor::TYPE_BYTES && !field->is_repeated()) {
      std::string scratch;
      WriteBytes(field, access.GetStringReference(message, field, &scratch));
    } else if (field->type() == FieldDescriptor::TYPE_FLOAT && field->is_packed()) {
      WriteBytes(field, BytesOfReals<float>(message, field));
    } else if (field->type() == FieldDescriptor::TYPE_DOUBLE && field->is_packed()) {
      WriteBytes(field, BytesOfReals<double>(message, field));
    } else {
      const size_t size = WireFormat::FieldByteSize(field, message);
      DOPPIO_REQUIRE(size <= INT_MAX, "{} is {}, and a field of its type can hold 2 GiB.",
                     field->full_name(), ByteSize(size));
      Encode([&](CodedOutputStream* out) {
        WireFormat::SerializeFieldWithCachedSizes(field, message, out);
      });
    }
  }

  void WriteNested(const FieldDescriptor* field, const Message& nested) const {
    uint64_t size = nested.ByteSizeLong();
    if (size > piece_) {  // Protobuf miscounts the bytes that a length of over 32 bits takes.
      size = 0;
      WriteWire(
          nested, [&](std::string_view bytes) { size += bytes.size(); }, piece_);
    }
    WriteHead(field, size);
    Write(nested);
  }

  void WriteBytes(const FieldDescriptor* field, std::string_view bytes) const {
    WriteHead(field, bytes.size());
    sink_(bytes);
  }

  void WriteHead(const FieldDescriptor* field, uint64_t size) const {
    Encode([&](CodedOutputStream* out) {
      out->WriteTag(BytesTag(field->number()));
      out->WriteVarint64(size);
    });
  }

  template <typename Real>
  static std::string_view BytesOfReals(const Message& message, const FieldDescriptor* field) {
    const auto& values = *RealsOf<Real>(const_cast<Message*>(&message), field);
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Real)};
  }

  void Encode(FunctionRef<void(CodedOutputStream*)> write) const {
    std::string bytes;
    {
      google::protobuf::io::StringOutputStream stream(&bytes);
      CodedOutputStream out(&stream);
      write(&out);
    }
    sink_(bytes);
  }

  FunctionRef<void(std::string_view)> sink_;
  uint64_t piece_;
};

}  // namespace

void WriteWire(const Message& message, FunctionRef<void(std::string_view)> sink, uint64_t piece) {
  WireWriter(sink, piece).Write(message);
}

}  // namespace caffe
