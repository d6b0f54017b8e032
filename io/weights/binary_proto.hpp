// Protocol buffers in their binary form, of any size.
#pragma once

#include <string>

#include <google/protobuf/message.h>

#include "io/atomic_file.hpp"

namespace caffe {

// An Error says what the file is instead: empty, cut short, a Git LFS pointer, a web page, text.
void ReadBinaryProto(const std::string& path, google::protobuf::Message* message);

// Atomic. Leaves out every `source_location`; a message that has any is copied for that. A net
// is refused under the extension of another format: see WriteWeights.
void WriteBinaryProto(const google::protobuf::Message& message, const std::string& path,
                      IfExists if_exists = IfExists::kReplace);

}  // namespace caffe
