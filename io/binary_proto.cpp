#include "io/binary_proto.hpp"

#include <climits>
#include <memory>

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"
#include "io/source_location.hpp"

namespace caffe {
namespace {

// Passes protobuf's output to a file. Its errors wait, as they must not unwind through protobuf.
class FileSink : public google::protobuf::io::CopyingOutputStream {
 public:
  explicit FileSink(const std::string& path) : file_(path) {}

  bool Write(const void* bytes, int size) override {
    try {
      file_.Append(bytes, size);
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  void Commit() {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    file_.Commit();
  }

 private:
  AtomicFile file_;
  std::exception_ptr failure_;
};

}  // namespace

void ReadBinaryProto(const std::string& path, google::protobuf::Message* message) {
  const std::string bytes = ReadFile(path);
  const FileKind kind = KindOf(bytes);
  const bool parsed = bytes.size() <= INT_MAX && message->ParsePartialFromString(bytes);
  // A short message may have no byte that text lacks, but then it has no unknown field either.
  if (parsed && kind == FileKind::kText &&
      message->GetReflection()->GetUnknownFields(*message).empty()) {
    return;
  }
  const std::string& type = message->GetDescriptor()->name();
  if (kind != FileKind::kBinary) {
    FailOnKind(path, kind, "a binary " + type);
  }
  DOPPIO_REQUIRE(parsed, "{}: the file ({}) is cut short or damaged, or is not a binary {}.", path,
                 ByteSize(bytes.size()), type);
}

void WriteBinaryProto(const google::protobuf::Message& message, const std::string& path) {
  if (HasSourceLocations(message)) {
    const std::unique_ptr<google::protobuf::Message> copy(message.New());
    copy->CopyFrom(message);
    StripSourceLocations(copy.get());
    WriteBinaryProto(*copy, path);
    return;
  }
  DOPPIO_REQUIRE(message.ByteSizeLong() <= INT_MAX,
                 "{}: this would be {}, and a protocol buffer can hold 2 GiB. Use HDF5.", path,
                 ByteSize(message.ByteSizeLong()));
  FileSink sink(path);
  {
    google::protobuf::io::CopyingOutputStreamAdaptor stream(&sink, 1 << 20);
    message.SerializePartialToZeroCopyStream(&stream);
  }
  sink.Commit();
}

}  // namespace caffe
