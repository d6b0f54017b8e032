#include "io/weights/wire_reader.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include <google/protobuf/io/coded_stream.h>
#include <unistd.h>

#include "base/allocator.hpp"
#include "base/check.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace caffe {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

WireReader::WireReader(const std::string& path, std::string wanted, uint64_t piece)
    : file_(path), wanted_(std::move(wanted)), piece_(piece) {}

bool WireReader::TakeField(ByteRange* rest, WireField* field) {
  if (rest->size() == 0) {
    return false;
  }
  const uint64_t tag = TakeNumber(rest);
  *field = {static_cast<uint32_t>(tag), 0, {}};
  Require(tag == field->tag && WireLite::GetTagFieldNumber(field->tag) > 0);
  switch (tag % 8) {
    case WireLite::WIRETYPE_VARINT:
      field->number = TakeNumber(rest);
      break;
    case WireLite::WIRETYPE_LENGTH_DELIMITED:
      field->body = TakeRange(TakeNumber(rest), rest);
      break;
    case WireLite::WIRETYPE_FIXED32:
      TakeRange(4, rest);
      break;
    case WireLite::WIRETYPE_FIXED64:
      TakeRange(8, rest);
      break;
    default:  // No schema of Caffe's, its forks' or ONNX's has groups.
      Require(false);
  }
  return true;
}

std::string WireReader::Bytes(ByteRange range) {
  if (buffered_.begin <= range.begin && range.end <= buffered_.end) {
    return buffer_.substr(range.begin - buffered_.begin, range.size());
  }
  RequireMemory(range.size());
  std::string bytes(range.size(), '\0');
  Copy(range, bytes.data());
  return bytes;
}

void WireReader::Merge(ByteRange range, Message* message, int depth) {
  Require(depth <= kDeepestNesting);
  uint64_t merged = range.begin;
  for (WireField field; range.end - merged > piece_;) {
    const uint64_t start = range.begin;
    TakeField(&range, &field);
    if (range.begin - merged > piece_) {
      MergePiece({merged, start}, message);
      if (!MergeLongField(field, message, depth)) {
        MergePiece({start, range.begin}, message);
      }
      merged = range.begin;
    }
  }
  MergePiece({merged, range.end}, message);
}

void WireReader::MergePiece(ByteRange range, Message* message) {
  Require(range.size() <= INT_MAX);
  const std::string bytes = Bytes(range);
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                                            static_cast<int>(bytes.size()));
  Require(message->MergePartialFromCodedStream(&in) && in.ConsumedEntireMessage());
}

bool WireReader::MergeLongField(const WireField& field, Message* message, int depth) {
  const FieldDescriptor* const known =
      message->GetDescriptor()->FindFieldByNumber(WireLite::GetTagFieldNumber(field.tag));
  if (known == nullptr || field.tag != BytesTag(known->number())) {
    return false;
  }
  const google::protobuf::Reflection& access = *message->GetReflection();
  const bool repeated = known->is_repeated();
  if (known->type() == FieldDescriptor::TYPE_MESSAGE) {
    Merge(field.body,
          repeated ? access.AddMessage(message, known) : access.MutableMessage(message, known),
          depth + 1);
  } else if (known->type() == FieldDescriptor::TYPE_BYTES && !repeated) {
    access.SetString(message, known, Bytes(field.body));
  } else if (known->type() == FieldDescriptor::TYPE_FLOAT && repeated) {
    AppendReals(field.body, RealsOf<float>(message, known));
  } else if (known->type() == FieldDescriptor::TYPE_DOUBLE && repeated) {
    AppendReals(field.body, RealsOf<double>(message, known));
  } else {
    return false;
  }
  return true;
}

template <typename Real>
void WireReader::AppendReals(ByteRange range, google::protobuf::RepeatedField<Real>* values) {
  const uint64_t count = range.size() / sizeof(Real);
  Require(range.size() % sizeof(Real) == 0 && count + values->size() <= INT_MAX);
  if (count > 0) {
    RequireMemory(range.size());
    values->Reserve(values->size() + static_cast<int>(count));
    Copy(range, values->AddNAlreadyReserved(static_cast<int>(count)));
  }
}

// Seven bits to a byte, the lowest first. The eighth says that more follow.
uint64_t WireReader::TakeNumber(ByteRange* rest) {
  constexpr uint64_t kBufferSize = 1 << 16;
  uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    Require(shift < 64);
    const uint64_t at = TakeRange(1, rest).begin;
    if (at < buffered_.begin || at >= buffered_.end) {
      const ByteRange next = {at, std::min(at + kBufferSize, whole().end)};
      buffer_ = Bytes(next);
      buffered_ = next;
    }
    const auto byte = static_cast<uint8_t>(buffer_[at - buffered_.begin]);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return number;
    }
  }
}

ByteRange WireReader::TakeRange(uint64_t size, ByteRange* rest) const {
  Require(size <= rest->size());
  rest->begin += size;
  return {rest->begin - size, rest->begin};
}

void WireReader::Copy(ByteRange range, void* memory) const {
  for (char* next = static_cast<char*>(memory); range.size() > 0;) {
    const ssize_t got = TEMP_FAILURE_RETRY(
        pread(file_.descriptor(), next, range.size(), static_cast<off_t>(range.begin)));
    Require(got > 0);
    next += got;
    range.begin += got;
  }
}

void WireReader::Require(bool intact) const {
  DOPPIO_REQUIRE(intact,
                 "the file ({}) is cut short or damaged, or is not {}. Fetch or copy it again.",
                 ByteSize(file_.size()), wanted_);
}

}  // namespace caffe
