#include "io/text/unreadable_fields.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "io/text/forks.hpp"
#include "io/text/lines.hpp"
#include "io/text/written_fields.hpp"

namespace caffe {
namespace {

bool IsLayerBlock(const WrittenField& written) {
  return written.is_opened && written.owner == NetParameter::descriptor() &&
         (written.name == "layer" || written.name == "layers");
}

bool IsMarkOfForkData(const WrittenField& written) {
  return MarksForkData(written.name == "type" ? std::string(Trim(written.value, "\"'"))
                                              : written.name);
}

// What the parser says of this field by itself.
std::optional<UnreadableField> FaultOf(const WrittenField& written, const std::string& text) {
  const google::protobuf::FieldDescriptor* const field = written.field;
  if (field != nullptr && !field->is_repeated() && written.is_given_before) {
    const std::string message = fmt::format("{} is given twice. Keep one.", field->name());
    return UnreadableField{written.name, std::string(written.value), {written.line, message}, true};
  }
  if (written.is_opened) {
    return std::nullopt;
  }
  const std::string alone = text.substr(written.begin, written.end - written.begin);
  const std::unique_ptr<google::protobuf::Message> block(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(written.owner)->New());
  const std::optional<SyntaxError> error = TryParse(alone, block.get());
  if (!error) {
    return std::nullopt;
  }
  SyntaxError clear = Explain(*error, alone, *written.owner);
  clear.line += written.line - 1;
  const bool is_essential =
      field != nullptr && (field->cpp_type() == field->CPPTYPE_STRING || written.name == "type");
  return UnreadableField{written.name, std::string(written.value), clear, !is_essential};
}

std::vector<UnreadableField> WithoutRepeats(std::vector<UnreadableField> fields) {
  std::set<std::pair<int, std::string>> seen;
  std::vector<UnreadableField> distinct;
  for (UnreadableField& field : fields) {
    if (seen.emplace(field.fork_data_layer, field.error.message).second) {
      distinct.push_back(std::move(field));
    }
  }
  return distinct;
}

}  // namespace

std::vector<UnreadableField> TakeUnreadableFields(const google::protobuf::Descriptor& type,
                                                  std::string* text) {
  // Enough for any definition, and it bounds the time that a file of nonsense takes.
  constexpr size_t kMostFaults = 20000;
  const std::string whole = *text;
  std::vector<UnreadableField> fields;
  size_t first_of_layer = 0;
  int layer = 0;
  bool is_fork_data = false;
  ForEachWrittenField(whole, type, [&](const WrittenField& written) {
    is_fork_data = is_fork_data || IsMarkOfForkData(written);
    if (IsLayerBlock(written)) {
      for (size_t i = first_of_layer; is_fork_data && i < fields.size(); ++i) {
        fields[i].fork_data_layer = layer;
      }
      ++layer;
    } else if (auto fault = fields.size() < kMostFaults ? FaultOf(written, whole) : std::nullopt) {
      fields.push_back(std::move(*fault));
      std::replace_if(
          text->data() + written.begin, text->data() + written.end,
          [](char letter) { return letter != '\n'; }, ' ');
    }
    if (written.owner == NetParameter::descriptor()) {
      first_of_layer = fields.size();
      is_fork_data = false;
    }
  });
  return WithoutRepeats(std::move(fields));
}

}  // namespace caffe
