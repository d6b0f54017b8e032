#include "compat/proto_files.hpp"

#include "compat/logged_failure.hpp"
#include "io/prototxt.hpp"
#include "io/weights/binary_proto.hpp"
#include "io/weights/writer.hpp"

namespace caffe {

bool ReadProtoFromTextFile(const std::string& filename, Message* proto) {
  return Succeeds([&] { ReadPrototxt(filename, proto); });
}

void ReadProtoFromTextFileOrDie(const std::string& filename, Message* proto) {
  ReadPrototxt(filename, proto);
}

void WriteProtoToTextFile(const Message& proto, const std::string& filename) {
  WritePrototxt(proto, filename);
}

bool ReadProtoFromBinaryFile(const std::string& filename, Message* proto) {
  return Succeeds([&] { ReadBinaryProto(filename, proto); });
}

void ReadProtoFromBinaryFileOrDie(const std::string& filename, Message* proto) {
  ReadBinaryProto(filename, proto);
}

void WriteProtoToBinaryFile(const Message& proto, const std::string& filename) {
  if (const auto* const net = dynamic_cast<const NetParameter*>(&proto)) {
    WriteWeights(*net, filename);
  } else {
    WriteBinaryProto(proto, filename);
  }
}

}  // namespace caffe
