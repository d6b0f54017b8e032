#include "docs/generator/schema.hpp"

#include <algorithm>
#include <cctype>
#include <regex>
#include <sstream>

#include <google/protobuf/descriptor.pb.h>

#include "base/check.hpp"
#include "io/file.hpp"

namespace caffe::docs {
namespace {

const google::protobuf::FileDescriptor* ReadSchema() {
  static google::protobuf::DescriptorPool pool;
  google::protobuf::FileDescriptorSet files;
  files.ParseFromString(ReadFile("docs/generator/schema.pb"));
  return pool.BuildFile(files.file(0));
}

std::string TypeOf(const FieldDescriptor& field, const std::vector<std::string>& linked) {
  std::string type = field.type_name();
  if (field.message_type() != nullptr) {
    type = field.message_type()->name();
  }
  if (std::count(linked.begin(), linked.end(), type) > 0) {
    type = Link(type);
  }
  return field.is_repeated() ? "repeated " + type : type;
}

std::string DefaultOf(const FieldDescriptor& field) {
  if (!field.has_default_value()) {
    return "";
  }
  google::protobuf::FieldDescriptorProto proto;
  field.CopyTo(&proto);
  const char* quote = field.type() == FieldDescriptor::TYPE_STRING ? "\"" : "";
  return fmt::format("`{0}{1}{0}`", quote, proto.default_value());
}

std::string MeaningOf(const FieldDescriptor& field) {
  std::string meaning = Comment(field);
  const google::protobuf::EnumDescriptor* values = field.enum_type();
  for (int i = 0; values != nullptr && i < values->value_count(); ++i) {
    meaning += fmt::format("<br>`{}`: {}", values->value(i)->name(), Comment(*values->value(i)));
  }
  return meaning;
}

}  // namespace

const Descriptor& Message(std::string_view name) {
  static const google::protobuf::FileDescriptor* schema = ReadSchema();
  const Descriptor* message = schema->FindMessageTypeByName(std::string(name));
  DOPPIO_REQUIRE(message != nullptr, "the schema has no message {}.", name);
  return *message;
}

std::vector<const FieldDescriptor*> Fields(const Descriptor& message) {
  std::vector<const FieldDescriptor*> fields;
  for (int i = 0; i < message.field_count(); ++i) {
    if (message.field(i)->name() != "source_location") {
      fields.push_back(message.field(i));
    }
  }
  return fields;
}

std::string Markdown(const std::string& comment) {
  std::istringstream lines(comment);
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    const size_t indent = line.find_first_not_of(' ');
    if (indent != std::string::npos) {
      text += text.empty() ? "" : (indent > 1 ? "<br>" : " ");
      text += line.substr(indent);
    }
  }
  static const std::regex kBar(R"(\|)");
  return std::regex_replace(text, kBar, R"(\|)");
}

std::string Link(const std::string& title) {
  std::string anchor;
  for (const unsigned char letter : title) {
    anchor += static_cast<char>(std::tolower(letter));
  }
  return fmt::format("[{}](#{})", title, anchor);
}

std::string OptionTable(const std::vector<const FieldDescriptor*>& fields,
                        const std::vector<std::string>& linked) {
  std::string table = "| Option | Type | Default | Meaning |\n| --- | --- | --- | --- |\n";
  for (const FieldDescriptor* field : fields) {
    table += fmt::format("| `{}` | {} | {} | {} |\n", field->name(), TypeOf(*field, linked),
                         DefaultOf(*field), MeaningOf(*field));
  }
  return table;
}

}  // namespace caffe::docs
