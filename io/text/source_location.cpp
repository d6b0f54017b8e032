#include "io/text/source_location.hpp"

#include <vector>

#include <google/protobuf/text_format.h>

#include "base/error.hpp"

namespace caffe {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// The fields of `message` that are set, and are messages themselves.
std::vector<const FieldDescriptor*> NestedFields(const Message& message) {
  std::vector<const FieldDescriptor*> fields;
  message.GetReflection()->ListFields(message, &fields);
  std::vector<const FieldDescriptor*> nested;
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() != nullptr) {
      nested.push_back(field);
    }
  }
  return nested;
}

}  // namespace

std::string Where(const SourceLocation& location) {
  return location.line() > 0 ? location.file() + ":" + std::to_string(location.line())
                             : location.file();
}

void FailAt(const SourceLocation& location, const std::string& message) {
  throw Error(message).At(Where(location));
}

std::string ValueAsText(const Message& message, const std::string& field, int index) {
  const FieldDescriptor* const found = message.GetDescriptor()->FindFieldByName(field);
  std::string text;
  if (found != nullptr &&
      index < (found->is_repeated() ? message.GetReflection()->FieldSize(message, found) : 1)) {
    google::protobuf::TextFormat::PrintFieldValueToString(message, found,
                                                          found->is_repeated() ? index : -1, &text);
  }
  return text;
}

void StripSourceLocations(Message* message) {
  const auto* reflection = message->GetReflection();
  for (const FieldDescriptor* field : NestedFields(*message)) {
    if (field->message_type() == SourceLocation::descriptor()) {
      reflection->ClearField(message, field);
    } else if (!field->is_repeated()) {
      StripSourceLocations(reflection->MutableMessage(message, field));
    } else {
      for (int i = 0; i < reflection->FieldSize(*message, field); ++i) {
        StripSourceLocations(reflection->MutableRepeatedMessage(message, field, i));
      }
    }
  }
}

bool HasSourceLocations(const Message& message) {
  const auto* reflection = message.GetReflection();
  bool found = message.GetDescriptor() == SourceLocation::descriptor();
  for (const FieldDescriptor* field : NestedFields(message)) {
    if (!field->is_repeated()) {
      found = found || HasSourceLocations(reflection->GetMessage(message, field));
    } else {
      for (int i = 0; i < reflection->FieldSize(message, field); ++i) {
        found = found || HasSourceLocations(reflection->GetRepeatedMessage(message, field, i));
      }
    }
  }
  return found;
}

}  // namespace caffe
