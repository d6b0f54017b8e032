// The fields of a prototxt, with their places. Protobuf's parser stops at the first that it cannot
// read, and says little about it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <google/protobuf/descriptor.h>

#include "base/function_ref.hpp"

namespace caffe {

struct WrittenField {
  // The type of the block that it is in.
  const google::protobuf::Descriptor* owner;
  // What its name means there, or null. A user's extension comes before the schema's own field of
  // that name. In an old `layers` block, it may be one of LayerParameter's blocks of options.
  const google::protobuf::FieldDescriptor* field;
  std::string name;
  std::string_view value;  // As it is written.
  int line;                // From 1.
  size_t begin;            // The offset of its name.
  size_t end;              // Past its value, and any comma or semicolon.
  bool is_opened;          // It is a block of a known type, whose fields were visited before it.
  bool is_given_before;    // In the same block.
};

// Visits the fields of `text`, which is a message of `type`, up to its first error of syntax. In a
// list of blocks of a known type, each is visited as a field.
void ForEachWrittenField(const std::string& text, const google::protobuf::Descriptor& type,
                         FunctionRef<void(const WrittenField&)> visit);

}  // namespace caffe
