#include "tools/command_line.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <set>
#include <sstream>

#include <gflags/gflags.h>
#include <strings.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "tools/terminal/help.hpp"

namespace caffe {
namespace {

struct Setting {
  std::string name;
  std::optional<std::string> value;
};

// Those of the last command line that were applied.
std::vector<Setting>& AppliedSettings() {
  static std::vector<Setting> settings;
  return settings;
}

// Empty if the program has no such flag.
std::string TypeOfFlag(const std::string& name) {
  gflags::CommandLineFlagInfo flag;
  return gflags::GetCommandLineFlagInfo(name.c_str(), &flag) ? flag.type : "";
}

bool IsFlag(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && std::isdigit(static_cast<uint8_t>(word[1])) == 0;
}

// From "-name", "--name", "--noname" or "--name=value".
Setting ParseSetting(const std::string& word) {
  const size_t start = word[1] == '-' ? 2 : 1;
  const size_t equals = word.find('=');
  std::string name = word.substr(start, equals - start);
  std::replace(name.begin(), name.end(), '-', '_');
  if (equals != std::string::npos) {
    return {name, word.substr(equals + 1)};
  }
  if (name == "h" || TypeOfFlag(name) == "bool") {
    return {name, "true"};
  }
  if (name.rfind("no", 0) == 0 && TypeOfFlag(name.substr(2)) == "bool") {
    return {name.substr(2), "false"};
  }
  return {name, std::nullopt};
}

// A list after one of these switches turns it on, and is the value of another flag.
void SeparateLists(std::vector<Setting>* settings) {
  const std::map<std::string, std::string> lists = {{"strict_caffe", "extra_layers"}};
  const std::set<std::string> truths = {"true", "false", "t", "f", "yes", "no", "y", "n", "1", "0"};
  for (size_t i = 0; i < settings->size(); ++i) {
    const Setting given = (*settings)[i];
    const auto is_given = [&](const std::string& truth) {
      return strcasecmp(truth.c_str(), given.value.value_or("true").c_str()) == 0;
    };
    if (lists.count(given.name) > 0 && std::none_of(truths.begin(), truths.end(), is_given)) {
      (*settings)[i].value = "true";
      settings->push_back({lists.at(given.name), given.value});
    }
  }
}

// Giving one of these flags again adds to its list. Caffe's own flags keep only their last value.
void JoinRepeatedLists(std::vector<Setting>* settings) {
  const std::set<std::string> lists = {"blobs",  "extra_layers", "freeze", "input", "input_shape",
                                       "plugin", "shape",        "skip",   "train"};
  std::map<std::string, std::string> joined;
  for (Setting& setting : *settings) {
    if (lists.count(setting.name) > 0 && setting.value) {
      std::string& list = joined[setting.name];
      list += (list.empty() ? "" : ",") + *setting.value;
      setting.value = list;
    }
  }
}

void SortWords(const std::vector<std::string>& words, std::vector<Setting>* settings,
               Operands* operands) {
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    if (*word == "--") {
      operands->insert(operands->end(), word + 1, words.end());
      return;
    }
    if (!IsFlag(*word)) {
      operands->push_back(*word);
      continue;
    }
    Setting& setting = settings->emplace_back(ParseSetting(*word));
    if (!setting.value && word + 1 != words.end() && !IsFlag(word[1])) {
      setting.value = *++word;
    }
  }
}

// The command that the program is named for, or else that of the first operand, which it removes.
const Command* TakeCommand(const std::string& program, Operands* operands) {
  const auto named = Commands().find(std::filesystem::path(program).stem());
  if (named != Commands().end()) {
    return &named->second;
  }
  if (operands->empty()) {
    return nullptr;
  }
  const Command& command = FindCommand(operands->front());
  operands->erase(operands->begin());
  return &command;
}

bool Takes(const Command& command, const std::string& flag) {
  return std::count(command.flags.begin(), command.flags.end(), flag) > 0;
}

// Caffe's one program has all these flags, and each of its commands ignores those it has no use
// for.
bool CaffeIgnores(const Command& command, const std::string& flag) {
  const std::set<std::string> commands = {"train", "test", "time", "device_query"};
  const std::set<std::string> flags = {"gpu",    "iterations",    "level",         "model",
                                       "phase",  "sighup_effect", "sigint_effect", "snapshot",
                                       "solver", "stage",         "weights"};
  return commands.count(command.name) > 0 && flags.count(flag) > 0 && !Takes(command, flag);
}

// Flags that no command claims are the libraries', glog's above all, and go with any.
void RequireTaken(const Command& command, const std::string& flag) {
  std::vector<std::string> owners;
  for (const auto& [name, other] : Commands()) {
    if (Takes(other, flag)) {
      owners.push_back(name);
    }
  }
  DOPPIO_REQUIRE(!TypeOfFlag(flag).empty(),
                 "{0} has no flag --{1}.{2} `doppio help {0}` lists its flags.", command.name, flag,
                 DidYouMean(flag, command.flags));
  DOPPIO_REQUIRE(owners.empty() || Takes(command, flag),
                 "--{1} is a flag of {2}, not of {0}. `doppio help {0}` lists its flags.",
                 command.name, flag, fmt::join(owners, ", "));
}

void Apply(const Setting& setting) {
  DOPPIO_REQUIRE(setting.value.has_value(), "--{} needs a value.", setting.name);
  if (gflags::SetCommandLineOption(setting.name.c_str(), setting.value->c_str()).empty()) {
    const std::map<std::string, const char*> wanted = {
        {"bool", "true or false"},
        {"double", "a number"},
        {"int32", "a whole number"},
        {"int64", "a whole number"},
    };
    const auto found = wanted.find(TypeOfFlag(setting.name));
    Fail("--{} takes {}, not \"{}\".", setting.name,
         found == wanted.end() ? "a whole number from 0 up" : found->second, *setting.value);
  }
}

void RequireUsage(const Command& command, const Operands& operands) {
  size_t least = 0;
  size_t most = 0;
  bool unlimited = false;
  for (const std::string& word : SplitList(command.usage, ' ')) {
    if (IsFlag(word)) {
      const std::string name = ParseSetting(word).name;
      DOPPIO_REQUIRE(!gflags::GetCommandLineFlagInfoOrDie(name.c_str()).current_value.empty(),
                     "{} needs {}.\nusage: {}", command.name, word, UsageLine(command));
    } else {
      least += word[0] == '[' ? 0 : 1;
      ++most;
      unlimited = unlimited || word.find("...") != std::string::npos;
    }
  }
  DOPPIO_REQUIRE(operands.size() >= least, "{} needs {}, but has {}.\nusage: {}", command.name,
                 Counted(least, "argument"), operands.size(), UsageLine(command));
  DOPPIO_REQUIRE(unlimited || operands.size() <= most, "{} has no use for \"{}\".\nusage: {}",
                 command.name, operands[most], UsageLine(command));
}

}  // namespace

Invocation ParseCommandLine(const std::vector<std::string>& words) {
  Invocation invocation;
  std::vector<Setting> settings;
  Operands& operands = invocation.operands;
  SortWords(words, &settings, &operands);
  SeparateLists(&settings);
  JoinRepeatedLists(&settings);
  if (!operands.empty() && operands.front() == "help") {
    invocation.action = Invocation::kShowHelp;
    operands.erase(operands.begin());
  }
  for (const Setting& setting : settings) {
    if (setting.name == "version") {
      return {Invocation::kShowVersion, nullptr, {}};
    }
    if (setting.name == "h" || setting.name.rfind("help", 0) == 0) {
      invocation.action = Invocation::kShowHelp;
    }
  }
  invocation.command = TakeCommand(words.front(), &operands);
  if (invocation.action == Invocation::kShowHelp ||
      (invocation.command == nullptr && settings.empty())) {
    return {Invocation::kShowHelp, invocation.command, {}};
  }
  DOPPIO_REQUIRE(invocation.command != nullptr, "no command is given. `doppio help` lists them.");
  AppliedSettings().clear();
  for (const Setting& setting : settings) {
    if (CaffeIgnores(*invocation.command, setting.name)) {
      invocation.ignored_flags.push_back(setting.name);
      continue;
    }
    RequireTaken(*invocation.command, setting.name);
    Apply(setting);
    AppliedSettings().push_back(setting);
  }
  RequireUsage(*invocation.command, operands);
  return invocation;
}

bool FlagIsGiven(const char* name) { return !gflags::GetCommandLineFlagInfoOrDie(name).is_default; }

std::vector<std::string> RepeatedFlag(const std::string& name) {
  std::vector<std::string> values;
  for (const Setting& setting : AppliedSettings()) {
    if (setting.name == name) {
      values.push_back(*setting.value);
    }
  }
  return values;
}

std::vector<std::string> SplitList(const std::string& text, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, separator);) {
    if (!piece.empty()) {
      pieces.push_back(piece);
    }
  }
  return pieces;
}

std::vector<std::string> SplitAroundNames(const std::string& text,
                                          const std::vector<std::string>& names) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start < text.size();) {
    size_t name_end = start;
    for (const std::string& name : names) {
      const size_t end = start + name.size();
      if (text.compare(start, name.size(), name) == 0 &&
          (end == text.size() || text[end] == ',' || text[end] == '=')) {
        name_end = std::max(name_end, end);
      }
    }
    const size_t end = std::min(text.find(',', name_end), text.size());
    if (end > start) {
      pieces.push_back(text.substr(start, end - start));
    }
    start = end + 1;
  }
  return pieces;
}

std::vector<int64_t> ParseSizes(const std::string& text) {
  std::vector<int64_t> sizes;
  for (const std::string& word : SplitList(text, 'x')) {
    char* end = nullptr;
    sizes.push_back(std::strtoll(word.c_str(), &end, 10));
    if (*end != '\0' || sizes.back() < 1 || sizes.back() > INT32_MAX) {
      return {};
    }
  }
  return sizes;
}

std::vector<double> ParseNumbers(const std::string& text) {
  std::vector<double> numbers;
  for (const std::string& word : SplitList(text)) {
    char* end = nullptr;
    numbers.push_back(std::strtod(word.c_str(), &end));
    if (*end != '\0' || !std::isfinite(numbers.back())) {
      return {};
    }
  }
  return numbers;
}

}  // namespace caffe
