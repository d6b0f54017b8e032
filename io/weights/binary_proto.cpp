#include "io/weights/binary_proto.hpp"

#include <climits>
#include <filesystem>
#include <memory>

#include "base/allocator.hpp"
#include "base/check.hpp"
#include "base/text.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"
#include "io/text/source_location.hpp"
#include "io/weights/format.hpp"
#include "io/weights/wire_reader.hpp"
#include "io/weights/wire_writer.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

void ReadInPieces(const std::string& path, const std::string& wanted,
                  google::protobuf::Message* message) {
  if (const FileKind kind = KindOfFile(path); kind != FileKind::kBinary) {
    FailOnKind(path, kind, wanted);
  }
  WireReader reader(path, wanted);
  message->Clear();
  At(path, [&] {
    RequireMemory(reader.whole().size());
    reader.Merge(reader.whole(), message);
  });
}

}  // namespace

void ReadBinaryProto(const std::string& path, google::protobuf::Message* message) {
  const std::string wanted = "a binary " + message->GetDescriptor()->name();
  if (std::error_code error; std::filesystem::file_size(path, error) > INT_MAX && !error) {
    ReadInPieces(path, wanted, message);
    return;
  }
  const std::string bytes = ReadFile(path);
  const FileKind kind = KindOf(bytes);
  const bool parsed = message->ParsePartialFromString(bytes);
  // A short message may have no byte that text lacks, but then it has no unknown field either.
  if (parsed && kind == FileKind::kText &&
      message->GetReflection()->GetUnknownFields(*message).empty()) {
    return;
  }
  if (kind != FileKind::kBinary) {
    FailOnKind(path, kind, wanted);
  }
  DOPPIO_REQUIRE(parsed, "{}: the file ({}) is cut short or damaged, or is not {}.", path,
                 ByteSize(bytes.size()), wanted);
}

void WriteBinaryProto(const google::protobuf::Message& message, const std::string& path,
                      IfExists if_exists) {
  DOPPIO_REQUIRE(message.GetDescriptor() != NetParameter::descriptor() ||
                     WeightsFormatOf(path) == WeightsFormat::kCaffemodel,
                 "{}: the name is that of another format. End it in .caffemodel.", path);
  if (HasSourceLocations(message)) {
    const std::unique_ptr<google::protobuf::Message> copy(message.New());
    copy->CopyFrom(message);
    StripSourceLocations(copy.get());
    WriteBinaryProto(*copy, path, if_exists);
    return;
  }
  AtomicFile file(path, if_exists);
  WriteWire(message, [&](std::string_view bytes) { file.Append(bytes.data(), bytes.size()); });
  file.Commit();
}

}  // namespace caffe
