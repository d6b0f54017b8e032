#include "io/text/prototxt_error.hpp"

#include <algorithm>
#include <cctype>
#include <sstream>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <google/protobuf/io/tokenizer.h>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "io/text/forks.hpp"
#include "proto/caffe.pb.h"

namespace caffe {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// Keeps the first error, since the rest follow from it, and keeps protobuf from logging.
struct FirstError : google::protobuf::io::ErrorCollector {
  void AddError(int line, int column, const std::string& message) override {
    if (!error) {
      error = SyntaxError{line + 1, message, column};
    }
  }

  std::optional<SyntaxError> error;
};

// Whether `message` is `pattern` with some text for each '*'. If so, `parts` are those texts.
bool Matches(std::string_view message, std::string_view pattern, std::vector<std::string>* parts) {
  const size_t star = pattern.find('*');
  if (star == std::string_view::npos) {
    parts->clear();
    return message == pattern;
  }
  if (message.substr(0, star) != pattern.substr(0, star)) {
    return false;
  }
  for (size_t end = star; end <= message.size(); ++end) {
    if (Matches(message.substr(end), pattern.substr(star + 1), parts)) {
      parts->emplace(parts->begin(), message.substr(star, end - star));
      return true;
    }
  }
  return false;
}

// The last line, up to `line`, with `word` outside a comment. The parser reports a bad word only
// once it has read the next, which may be lines later.
int LineOfWord(const std::string& word, const std::string& text, int line) {
  std::istringstream lines(text);
  std::string code;
  int found = line;
  for (int number = 1; number <= line && std::getline(lines, code); ++number) {
    if (code.substr(0, code.find('#')).find(word) != std::string::npos) {
      found = number;
    }
  }
  return found;
}

std::string ExplainUnknownField(const std::string& type_name, const std::string& typed) {
  const Descriptor* type =
      google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(type_name);
  if (type == nullptr) {
    return fmt::format("{} has no field \"{}\".", type_name, typed);
  }
  std::vector<std::string> names;
  std::vector<std::string> homes;
  for (int i = 0; i < type->field_count(); ++i) {
    const FieldDescriptor* field = type->field(i);
    names.push_back(field->name());
    if (field->message_type() != nullptr &&
        field->message_type()->FindFieldByName(typed) != nullptr) {
      homes.push_back(field->name());
    }
  }
  std::vector<const FieldDescriptor*> extensions;
  type->file()->pool()->FindAllExtensions(type, &extensions);
  for (const FieldDescriptor* extension : extensions) {
    names.push_back(extension->name());
  }
  const std::string fork = ForkNote(typed, type->name());
  std::string advice = DidYouMean(typed, names, NameSimilarity::kOneTypo);
  std::vector<std::string> stem;
  if (type == LayerParameter::descriptor() && typed == "layer") {
    advice = " Is a } missing before it?";
  } else if (advice.empty() && fork.empty() && !homes.empty()) {
    advice = fmt::format(" It belongs inside {}.", fmt::join(homes, " or "));
  } else if (!fork.empty()) {
    advice = fork;
  } else if (advice.empty() && Matches(typed, "*_param", &stem)) {
    advice = " It may belong to a fork of Caffe.";
  }
  return fmt::format("{} has no field \"{}\".{}", type->name(), typed, advice);
}

std::string ExplainUnknownValue(const std::string& typed, const std::string& name,
                                const Descriptor& type) {
  const FieldDescriptor* const field = type.FindFieldByName(name);
  const google::protobuf::EnumDescriptor* const choices = field ? field->enum_type() : nullptr;
  std::vector<std::string> values;
  for (int i = 0; choices != nullptr && i < choices->value_count(); ++i) {
    values.push_back(choices->value(i)->name());
  }
  std::string advice = ForkNote(typed, type.name());
  if (advice.empty()) {
    advice = DidYouMean(typed, values);
  }
  if (advice.empty() && !values.empty()) {
    advice = fmt::format(" Its values are {}.", fmt::join(values, ", "));
  }
  return fmt::format("{} cannot be {}.{}", name, typed, advice);
}

size_t OffsetOf(const SyntaxError& error, const std::string& text) {
  int line = 1;
  int column = 0;
  size_t offset = 0;
  for (; offset < text.size() && (line < error.line || column < error.column); ++offset) {
    if (text[offset] == '\n') {
      ++line;
      column = 0;
    } else {
      column += text[offset] == '\t' ? 8 - column % 8 : 1;
    }
  }
  return offset;
}

// The parser names neither the field nor the value, but points at the minus sign.
std::string ExplainNegative(const SyntaxError& error, const std::string& text) {
  const size_t sign = OffsetOf(error, text);
  const std::string value = text.substr(sign, text.find_first_of(" \t\n,;]}>#", sign) - sign);
  const size_t last = text.find_last_not_of(": \t\n", text.rfind(':', sign));
  const size_t first = text.find_last_of(" \t\n,;{}<>\"'", last) + 1;
  return fmt::format("{} is {}, but cannot be negative.", text.substr(first, last + 1 - first),
                     value);
}

// Protobuf's own words, in the form of the project's messages.
std::string AsClause(std::string message) {
  message[0] = static_cast<char>(std::tolower(message[0]));
  return message.back() == '.' ? message : message + ".";
}

}  // namespace

std::optional<SyntaxError> TryParse(const std::string& text, google::protobuf::Message* message,
                                    google::protobuf::TextFormat::ParseInfoTree* lines) {
  FirstError collector;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&collector);
  parser.WriteLocationsTo(lines);
  parser.AllowPartialMessage(true);
  parser.SetRecursionLimit(kDeepestNesting);
  parser.ParseFromString(text, message);
  return collector.error;
}

SyntaxError Explain(const SyntaxError& error, const std::string& text, const Descriptor& type) {
  std::vector<std::string> parts;
  const auto is = [&](std::string_view pattern) { return Matches(error.message, pattern, &parts); };
  const auto line_of = [&](const std::string& word) { return LineOfWord(word, text, error.line); };
  if (is(R"(Message type "*" has no field named "*".)")) {
    return {line_of(parts[1]), ExplainUnknownField(parts[0], parts[1])};
  }
  if (is(R"(Unknown enumeration value of "*" for field "*".)")) {
    return {line_of(parts[0]), ExplainUnknownValue(parts[0], parts[1], type)};
  }
  if (is(R"(Invalid value for boolean field "*". Value: "*".)")) {
    return {line_of(parts[1]), fmt::format("{} is true or false, not {}.", parts[0], parts[1])};
  }
  if (is(R"(Non-repeated field "*" is specified multiple times.)")) {
    return {line_of(parts[0]), fmt::format("{} is given twice. Keep one.", parts[0])};
  }
  if (is("Expected identifier, got: ")) {
    return {line_of(""), "the file ends inside a block. A } is missing."};
  }
  if (is("Expected identifier, got: }")) {
    return {error.line, "this } closes nothing."};
  }
  if (text.rfind("{\\rtf", 0) == 0) {
    return {1, "the file is rich text. Save it as plain text."};
  }
  if (is("Expected identifier, got: /")) {
    return {error.line,
            "a comment starts with #, not with a slash; and a fraction is written as a decimal."};
  }
  if (is("Expected identifier, got: *") && std::isdigit(parts[0][0] & 0xFF) != 0) {
    return {error.line,
            fmt::format("{} belongs to no field. Write a number as 0.01 or 10000, with no comma or "
                        "space, and several as [1, 2].",
                        parts[0])};
  }
  if (is("Expected integer, got: -")) {
    return {error.line, ExplainNegative(error, text)};
  }
  if (is("Expected string, got: *")) {
    return {error.line, fmt::format("expected text in quotes, not {}.", parts[0])};
  }
  if (is(R"(Expected integer or identifier, got: "*")")) {
    return {error.line, fmt::format("expected a word with no quotes, not \"{}\".", parts[0])};
  }
  if (is("Interpreting non ascii codepoint *.")) {
    return {error.line, "a letter that is not ASCII stands outside quotes and comments."};
  }
  if (is("String literals cannot cross line boundaries.") || is("Unexpected end of string.")) {
    return {error.line, "a closing quote is missing."};
  }
  return {error.line, AsClause(error.message)};
}

}  // namespace caffe
