// Caffe's functions for files of messages. Those that return a bool log why they failed; the others
// throw.
#pragma once

#include <string>

#include <google/protobuf/message.h>

namespace caffe {

using google::protobuf::Message;

bool ReadProtoFromTextFile(const std::string& filename, Message* proto);
void ReadProtoFromTextFileOrDie(const std::string& filename, Message* proto);
void WriteProtoToTextFile(const Message& proto, const std::string& filename);

bool ReadProtoFromBinaryFile(const std::string& filename, Message* proto);
void ReadProtoFromBinaryFileOrDie(const std::string& filename, Message* proto);
void WriteProtoToBinaryFile(const Message& proto, const std::string& filename);

}  // namespace caffe
