// A field of a prototxt, with its position in the text. Protobuf's own parser stops at the first
// field that it cannot read, and reports little about it.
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
  // The schema field that the name refers to in that block, or null. A user's extension takes
  // precedence over a built-in field of the same name. In an old `layers` block, this may be one of
  // LayerParameter's option blocks.
  const google::protobuf::FieldDescriptor* field;
  std::string name;
  std::string_view value;  // As it is written.
  int line;                // From 1.
  size_t begin;            // The offset of its name.
  size_t end;              // Past its value, and any comma or semicolon.
  bool is_opened;          // True for a block of known type. Its fields were visited before it.
  bool is_given_before;    // The field already appeared in the same block.
};

// Visits the fields of `text`, which is a message of `type`, up to its first error of syntax. In a
// list of blocks of a known type, each is visited as a field.
void ForEachWrittenField(const std::string& text, const google::protobuf::Descriptor& type,
                         FunctionRef<void(const WrittenField&)> visit);

}  // namespace caffe
