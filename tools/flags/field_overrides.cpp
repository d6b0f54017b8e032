#include "tools/flags/field_overrides.hpp"

#include <algorithm>
#include <vector>

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <strings.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "io/prototxt.hpp"

namespace caffe {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// One name of a path, with its index or -1.
struct FieldChoice {
  const FieldDescriptor* field;
  int index;
};

class IgnoredErrors : public google::protobuf::io::ErrorCollector {
  void AddError(int line, int column, const std::string& message) override {}
};

std::string WithoutBlanks(const std::string& text) {
  const size_t first = text.find_first_not_of(' ');
  return first == std::string::npos ? ""
                                    : text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

bool IsEnclosed(const std::string& text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.back() == close;
}

FieldChoice ChooseField(const std::string& word, const Message& message) {
  const size_t bracket = std::min(word.find('['), word.size());
  const std::string name = word.substr(0, bracket);
  const auto* type = message.GetDescriptor();
  const FieldDescriptor* field = type->FindFieldByName(name);
  if (field == nullptr || name == "source_location") {
    std::vector<std::string> names;
    for (int i = 0; i < type->field_count(); ++i) {
      names.push_back(type->field(i)->name());
    }
    Fail("{} has no field \"{}\".{}", type->name(), name,
         field == nullptr ? DidYouMean(name, names) : "");
  }
  if (bracket == word.size()) {
    return {field, -1};
  }
  DOPPIO_REQUIRE(field->is_repeated(), "{} is not repeated, so it takes no index.", name);
  const int size = message.GetReflection()->FieldSize(message, field);
  for (int index = 0; index <= size; ++index) {
    if (word.substr(bracket) == fmt::format("[{}]", index)) {
      return {field, index};
    }
  }
  Fail("{} has {}, so its index is from [0] to [{}].", name, Counted(size, "element"), size);
}

// At the commas that are outside quotes and braces.
std::vector<std::string> ElementsOf(const std::string& list) {
  std::vector<std::string> elements(1);
  char quote = 0;
  int depth = 0;
  for (const char c : IsEnclosed(list, '[', ']') ? list.substr(1, list.size() - 2) : list) {
    if (c == ',' && quote == 0 && depth == 0) {
      elements.emplace_back();
      continue;
    }
    if (quote != 0) {
      quote = c == quote ? 0 : quote;
    } else if (c == '"' || (c == '\'' && (depth > 0 || WithoutBlanks(elements.back()).empty()))) {
      quote = c;
    } else {
      depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
    }
    elements.back() += c;
  }
  return elements == std::vector<std::string>{""} ? std::vector<std::string>() : elements;
}

std::string WhatFieldTakes(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_BOOL:
      return "true or false";
    case FieldDescriptor::CPPTYPE_FLOAT:
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return "a number";
    case FieldDescriptor::CPPTYPE_UINT32:
    case FieldDescriptor::CPPTYPE_UINT64:
      return "a whole number from 0 up";
    case FieldDescriptor::CPPTYPE_ENUM: {
      std::vector<std::string> names;
      for (int i = 0; i < field.enum_type()->value_count(); ++i) {
        names.push_back(field.enum_type()->value(i)->name());
      }
      return fmt::format("one of {}", fmt::join(names, ", "));
    }
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return "fields in braces";
    default:
      return "a whole number";
  }
}

// Sets a field that is not repeated, and adds to one that is.
void PutValue(const FieldDescriptor* field, std::string text, Message* message) {
  const auto* reflection = message->GetReflection();
  const bool adds = field->is_repeated();
  if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    if (IsEnclosed(text, '"', '"') || IsEnclosed(text, '\'', '\'')) {
      text = text.substr(1, text.size() - 2);
    }
    adds ? reflection->AddString(message, field, text)
         : reflection->SetString(message, field, text);
    return;
  }
  if (field->message_type() != nullptr && IsEnclosed(text, '{', '}')) {
    ParsePrototxt(
        text.substr(1, text.size() - 2),
        adds ? reflection->AddMessage(message, field) : reflection->MutableMessage(message, field),
        field->name());
    return;
  }
  for (int i = 0; field->enum_type() != nullptr && i < field->enum_type()->value_count(); ++i) {
    const std::string& name = field->enum_type()->value(i)->name();
    text = strcasecmp(name.c_str(), text.c_str()) == 0 ? name : text;
  }
  IgnoredErrors errors;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  DOPPIO_REQUIRE(
      field->message_type() == nullptr && parser.ParseFieldValueFromString(text, field, message),
      "{} takes {}, not \"{}\".", field->name(), WhatFieldTakes(*field), text);
}

void AssignField(const FieldChoice& choice, const std::string& value, Message* message) {
  const auto* reflection = message->GetReflection();
  const auto [field, index] = choice;
  if (index >= 0) {
    PutValue(field, value, message);
    const int last = reflection->FieldSize(*message, field) - 1;
    if (index < last) {
      reflection->SwapElements(message, field, index, last);
      reflection->RemoveLast(message, field);
    }
    return;
  }
  reflection->ClearField(message, field);
  if (field->is_repeated()) {
    for (const std::string& element : ElementsOf(value)) {
      PutValue(field, WithoutBlanks(element), message);
    }
  } else if (!value.empty()) {
    PutValue(field, value, message);
  }
}

Message* EnterField(const FieldChoice& choice, Message* message) {
  const auto* reflection = message->GetReflection();
  const auto [field, index] = choice;
  DOPPIO_REQUIRE(field->message_type() != nullptr, "{} has no fields of its own.", field->name());
  if (!field->is_repeated()) {
    return reflection->MutableMessage(message, field);
  }
  const int size = reflection->FieldSize(*message, field);
  DOPPIO_REQUIRE(index >= 0 || size <= 1, "{0} has {1} elements. Choose one, as in {0}[0].",
                 field->name(), size);
  const int chosen = std::max(index, 0);
  return chosen == size ? reflection->AddMessage(message, field)
                        : reflection->MutableRepeatedMessage(message, field, chosen);
}

}  // namespace

void OverrideField(const std::string& assignment, Message* message) {
  const size_t sign = assignment.find('=');
  DOPPIO_REQUIRE(sign != std::string::npos, "write a field and its value, as in base_lr=0.001.");
  std::string path = WithoutBlanks(assignment.substr(0, sign));
  for (size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.')) {
    message = EnterField(ChooseField(path.substr(0, dot), *message), message);
    path.erase(0, dot + 1);
  }
  AssignField(ChooseField(path, *message), WithoutBlanks(assignment.substr(sign + 1)), message);
}

}  // namespace caffe
