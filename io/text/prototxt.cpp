#include "io/prototxt.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/wire_format_lite.h>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "io/atomic_file.hpp"
#include "io/file.hpp"
#include "io/file_kind.hpp"
#include "io/text/prototxt_error.hpp"
#include "io/text/respelling.hpp"
#include "io/text/typography.hpp"
#include "io/text/unreadable_fields.hpp"
#include "io/text/upgrade.hpp"

namespace caffe {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::TextFormat;

// Writes an extension under its plain name, as Respelled reads it.
class PlainNames : public TextFormat::FastFieldValuePrinter {
 public:
  using FastFieldValuePrinter::PrintFieldName;

  void PrintFieldName(const Message& message, const google::protobuf::Reflection* reflection,
                      const FieldDescriptor* field,
                      TextFormat::BaseTextGenerator* out) const override {
    const bool is_plain = field->is_extension() && field->full_name() == "caffe." + field->name();
    if (is_plain) {
      out->PrintString(field->name());
    } else {
      FastFieldValuePrinter::PrintFieldName(message, reflection, field, out);
    }
  }
};

template <typename Other>
bool IsReally(const std::string& text, const Message& wanted) {
  Other other;
  return wanted.GetDescriptor() != Other::descriptor() && !TryParse(text, &other);
}

std::string MessageOf(const SyntaxError& error, const std::string& name) {
  return fmt::format("{}:{}: {}", name, error.line, error.message);
}

void RequireRightKind(const std::string& text, const std::string& name, const Message& wanted) {
  if (wanted.GetDescriptor() == SolverParameter::descriptor()) {
    DOPPIO_REQUIRE(!IsReally<NetParameter>(text, wanted),
                   "{}: this is a net, not a solver. A net goes to --model, or in the `net` field "
                   "of the file that goes to --solver.",
                   name);
  } else if (wanted.GetDescriptor() == NetParameter::descriptor()) {
    DOPPIO_REQUIRE(!IsReally<SolverParameter>(text, wanted),
                   "{}: this is a solver, not a net. A solver goes to --solver, and the file in "
                   "its `net` field to --model.",
                   name);
  }
}

// `location` moved to the line of a field, if the parser noted one.
SourceLocation AtField(SourceLocation location, const TextFormat::ParseInfoTree& lines,
                       const FieldDescriptor* field, int index) {
  const int line = lines.GetLocation(field, index).line;
  if (line >= 0) {
    location.set_line(line + 1);
  }
  return location;
}

// The values of a list such as [1, 2] all have the line on which it starts.
void NoteLinesOfOptions(const TextFormat::ParseInfoTree& lines, SolverParameter* solver) {
  std::vector<const FieldDescriptor*> fields;
  SolverParameter::GetReflection()->ListFields(*solver, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == SourceLocation::descriptor()) {
      continue;
    }
    const int count =
        field->is_repeated() ? SolverParameter::GetReflection()->FieldSize(*solver, field) : 1;
    int line = 0;
    for (int i = 0; i < count; ++i) {
      line = std::max(line, lines.GetLocation(field, field->is_repeated() ? i : -1).line + 1);
      SourceLocation::Option& option = *solver->mutable_source_location()->add_option();
      option.set_name(field->name());
      option.set_line(line);
      if (field->message_type() == nullptr) {
        option.set_value(ValueAsText(*solver, field->name(), i));
      }
    }
  }
}

// Sets `source_location` wherever there is one, and checks the required fields.
void Annotate(const SourceLocation& location, const TextFormat::ParseInfoTree& lines,
              Message* message) {
  const auto* reflection = message->GetReflection();
  const auto* type = message->GetDescriptor();
  std::vector<const FieldDescriptor*> fields;
  reflection->ListFields(*message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) {
      continue;
    }
    if (!field->is_repeated()) {
      Annotate(AtField(location, lines, field, -1), *lines.GetTreeForNested(field, -1),
               reflection->MutableMessage(message, field));
      continue;
    }
    for (int i = 0; i < reflection->FieldSize(*message, field); ++i) {
      Annotate(AtField(location, lines, field, i), *lines.GetTreeForNested(field, i),
               reflection->MutableRepeatedMessage(message, field, i));
    }
  }
  if (!message->IsInitialized()) {
    FailAt(location, fmt::format("{} needs a value for {}.", type->name(),
                                 message->InitializationErrorString()));
  }
  if (const FieldDescriptor* own = type->FindFieldByName("source_location")) {
    const FieldDescriptor* input = type->FindFieldByName("input");
    reflection->MutableMessage(message, own)
        ->CopyFrom(input == nullptr ? location : AtField(location, lines, input, 0));
  }
}

// A block of a few letters may become a message of a kilobyte.
void RequireModestSize(const std::string& text, const std::string& name) {
  DOPPIO_REQUIRE(text.size() <= kLargestTextFile, "{}: it is {}, and a prototxt is under {}.", name,
                 ByteSize(text.size()), ByteSize(kLargestTextFile + 1));
  const size_t blocks =
      std::count(text.begin(), text.end(), '{') + std::count(text.begin(), text.end(), '<');
  DOPPIO_REQUIRE(blocks <= kMostBlocks, "{}: it has {} blocks, and a prototxt may have {}.", name,
                 blocks, kMostBlocks);
}

// Reports them in `unknown`, but leaves those of a fork's data layer with that layer.
void PassOver(const std::vector<UnreadableField>& fields, const std::string& name,
              NetParameter* net, std::vector<std::string>* unknown) {
  for (const UnreadableField& field : fields) {
    const int layer = field.fork_data_layer;
    if (layer < 0 || (net->layer_size() > 0 && net->layers_size() > 0)) {
      unknown->push_back(MessageOf(field.error, name));
      continue;
    }
    SourceLocation* const location = net->layer_size() > 0
                                         ? net->mutable_layer(layer)->mutable_source_location()
                                         : net->mutable_layers(layer)->mutable_source_location();
    SourceLocation::Option& option = *location->add_option();
    option.set_name(field.name);
    option.set_line(field.error.line);
    option.set_value(field.value);
  }
}

// Returns the fields that it passed over, which it does only if it `may_pass_over` them.
std::vector<UnreadableField> ParseWithLocations(const std::string& typed, const std::string& name,
                                                Message* message, bool may_pass_over = false) {
  const google::protobuf::Descriptor& type = *message->GetDescriptor();
  const std::string straight = NormalizeTypography(typed);
  RequireModestSize(straight, name);
  std::string text = Respelled(straight, type);
  std::optional<TextFormat::ParseInfoTree> lines(std::in_place);
  std::vector<UnreadableField> unreadable;
  if (const std::optional<SyntaxError> error = TryParse(text, message, &*lines)) {
    RequireRightKind(straight, name, *message);
    unreadable = TakeUnreadableFields(type, &text);
    DOPPIO_REQUIRE(!unreadable.empty(), "{}", MessageOf(Explain(*error, text, type), name));
    const bool goes_on =
        may_pass_over &&
        std::all_of(unreadable.begin(), unreadable.end(),
                    [](const UnreadableField& field) { return field.can_be_left_out; }) &&
        !TryParse(text, message, &lines.emplace());
    DOPPIO_REQUIRE(goes_on, "{}", MessageOf(unreadable[0].error, name));
  }
  SourceLocation file;
  file.set_file(name);
  Annotate(file, *lines, message);
  if (auto* const solver = dynamic_cast<SolverParameter*>(message)) {
    NoteLinesOfOptions(*lines, solver);
  }
  return unreadable;
}

void NameSnapshotsAfter(std::filesystem::path file, SolverParameter* solver) {
  std::error_code ignored;
  if (!solver->has_snapshot_prefix()) {
    solver->set_snapshot_prefix(file.replace_extension().string());
  } else if (const std::filesystem::path prefix = solver->snapshot_prefix();
             is_directory(prefix, ignored) || (!prefix.empty() && !prefix.has_filename())) {
    solver->set_snapshot_prefix((prefix / file.stem()).string());
  }
}

// An ONNX model begins with its small version number, and a few strings lead up to its graph.
bool LooksLikeOnnx(const std::string& path) {
  using google::protobuf::internal::WireFormatLite;
  constexpr uint32_t kVersionTag = 0x08;
  constexpr uint32_t kGraphTag = 0x3A;
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) {
    return false;
  }
  const std::string head = ReadFile(path, size_t{1} << 16);
  google::protobuf::io::CodedInputStream fields(reinterpret_cast<const uint8_t*>(head.data()),
                                                static_cast<int>(head.size()));
  uint32_t tag = fields.ReadTag();
  if (tag != kVersionTag) {
    return false;
  }
  while (tag != 0 && tag < kGraphTag && WireFormatLite::SkipField(&fields, tag)) {
    tag = fields.ReadTag();
  }
  return tag == kGraphTag;
}

// By extension.
std::map<std::string, NetParameter (*)(const std::string&)>& NetFormats() {
  static std::map<std::string, NetParameter (*)(const std::string&)> formats;
  return formats;
}

}  // namespace

bool RegisterNetFormat(const std::string& extension, NetParameter (*read)(const std::string&)) {
  NetFormats()[extension] = read;
  return true;
}

bool HasRegisteredNetFormat(const std::string& path) {
  return NetFormats().count(ExtensionOf(path)) > 0;
}

NetParameter ReadNet(const std::string& path) { return ReadNet(path, nullptr); }

NetParameter ReadNet(const std::string& path, std::vector<std::string>* unknown) {
  if (const auto format = NetFormats().find(ExtensionOf(path)); format != NetFormats().end()) {
    return format->second(path);
  }
  DOPPIO_REQUIRE(!LooksLikeOnnx(path),
                 "{}: this seems to be an ONNX model. To read it as one, end its name in .onnx.",
                 path);
  const std::string text = ReadText(path);
  DOPPIO_REQUIRE(!text.empty(), "{}: this is an empty file, not a net.", path);
  NetParameter net;
  PassOver(ParseWithLocations(text, path, &net, unknown != nullptr), path, &net, unknown);
  UpgradeNet(&net);
  return net;
}

NetParameter ParseNet(const std::string& text, const std::string& name) {
  NetParameter net;
  ParseWithLocations(text, name, &net);
  UpgradeNet(&net);
  return net;
}

SolverParameter ReadSolver(const std::string& path) {
  SolverParameter solver = ParseSolver(ReadText(path), path);
  NameSnapshotsAfter(path, &solver);
  return solver;
}

SolverParameter ParseSolver(const std::string& text, const std::string& name) {
  SolverParameter solver;
  ParseWithLocations(text, name, &solver);
  UpgradeSolver(&solver);
  return solver;
}

void ReadPrototxt(const std::string& path, Message* message) {
  ParsePrototxt(ReadText(path), message, path);
}

void ParsePrototxt(const std::string& text, Message* message, const std::string& name) {
  ParseWithLocations(text, name, message);
  StripSourceLocations(message);
}

std::string ToPrototxt(const Message& message) {
  const std::unique_ptr<Message> copy(message.New());
  copy->CopyFrom(message);
  StripSourceLocations(copy.get());
  std::string text;
  TextFormat::Printer printer;
  printer.SetDefaultFieldValuePrinter(new PlainNames);  // It takes ownership.
  printer.PrintToString(*copy, &text);
  return text;
}

void WritePrototxt(const Message& message, const std::string& path) {
  WriteFileAtomically(path, ToPrototxt(message));
}

}  // namespace caffe
