// The schema with its comments, as Markdown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <google/protobuf/descriptor.h>

namespace caffe::docs {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// The message of that name, such as "LayerParameter".
const Descriptor& Message(std::string_view name);
// Those that a user may write.
std::vector<const FieldDescriptor*> Fields(const Descriptor& message);

// A comment without its slashes, as one line. Its indented lines stay apart.
std::string Markdown(const std::string& comment);

// The comment above a message, a field or an enum's value.
template <typename Entry>
std::string Comment(const Entry& entry) {
  google::protobuf::SourceLocation location;
  entry.GetSourceLocation(&location);
  return Markdown(location.leading_comments);
}

// A link to the heading `title`.
std::string Link(const std::string& title);

// A row for each field. The names of the `linked` messages link to their headings.
std::string OptionTable(const std::vector<const FieldDescriptor*>& fields,
                        const std::vector<std::string>& linked);

}  // namespace caffe::docs
