// Reading protobuf's wire format from a file of any size. The protobuf library counts bytes in an
// int, so it is given the file in pieces.
#pragma once

#include <cstdint>
#include <string>

#include <google/protobuf/message.h>
#include <google/protobuf/wire_format_lite.h>

#include "io/file.hpp"

namespace caffe {

using WireLite = google::protobuf::internal::WireFormatLite;

// The most bytes that protobuf handles at once, unless a test asks for fewer.
constexpr uint64_t kWirePiece = 1 << 20;

// The tag of a field that is a string, a message or a packed list.
constexpr uint32_t BytesTag(int field) {
  return WireLite::MakeTag(field, WireLite::WIRETYPE_LENGTH_DELIMITED);
}
constexpr uint32_t NumberTag(int field) {
  return WireLite::MakeTag(field, WireLite::WIRETYPE_VARINT);
}

// The storage of a repeated field. Protobuf's newer API gives access only to single elements.
template <typename Real>
google::protobuf::RepeatedField<Real>* RealsOf(google::protobuf::Message* message,
                                               const google::protobuf::FieldDescriptor* field) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return message->GetReflection()->MutableRepeatedField<Real>(message, field);
#pragma GCC diagnostic pop
}

struct ByteRange {
  uint64_t size() const { return end - begin; }

  uint64_t begin = 0;
  uint64_t end = 0;
};

struct WireField {
  uint32_t tag = 0;
  uint64_t number = 0;  // Set if `tag` is a NumberTag.
  ByteRange body;       // Set if `tag` is a BytesTag.
};

// Every length in the file is checked against the bytes that remain. Errors do not name the file.
class WireReader {
 public:
  // Errors say that the file is not `wanted`: "a .caffemodel".
  WireReader(const std::string& path, std::string wanted, uint64_t piece = kWirePiece);

  ByteRange whole() const { return {0, file_.size()}; }

  // Removes the first field from `rest`, which is part of a message. False if there is none.
  bool TakeField(ByteRange* rest, WireField* field);
  std::string Bytes(ByteRange range);
  // Adds the fields in `range` to `message`. Long strings and floating-point arrays are read
  // directly into it.
  void Merge(ByteRange range, google::protobuf::Message* message, int depth = 0);

 private:
  void MergePiece(ByteRange range, google::protobuf::Message* message);
  // False if the field is of a kind that protobuf has to read.
  bool MergeLongField(const WireField& field, google::protobuf::Message* message, int depth);
  template <typename Real>
  void AppendReals(ByteRange range, google::protobuf::RepeatedField<Real>* values);

  uint64_t TakeNumber(ByteRange* rest);
  ByteRange TakeRange(uint64_t size, ByteRange* rest) const;
  void Copy(ByteRange range, void* memory) const;
  void Require(bool intact) const;

  InputFile file_;
  std::string wanted_;
  uint64_t piece_;
  ByteRange buffered_;
  std::string buffer_;
};

}  // namespace caffe
