#include "tools/terminal/help.hpp"

#include <fmt/format.h>
#include <gflags/gflags.h>

#include "tools/terminal/table.hpp"

namespace caffe {
namespace {

std::string Spaced(const std::string& words) { return words.empty() ? "" : " " + words; }

}  // namespace

std::string UsageLine(const Command& command) {
  return "doppio " + command.name + Spaced(command.usage) +
         (command.flags.empty() ? "" : " [FLAGS]");
}

std::string FlagMeaning(const Command& command, const std::string& flag) {
  if (command.meanings.count(flag) > 0) {
    return command.meanings.at(flag);
  }
  const gflags::CommandLineFlagInfo info = gflags::GetCommandLineFlagInfoOrDie(flag.c_str());
  const std::string& value = info.default_value;
  if (value.empty() || value == "0" || value == "-1" || value == "false") {
    return info.description;
  }
  return fmt::format("{} (default: {})", info.description,
                     info.type == "double" ? fmt::format("{:g}", std::stod(value)) : value);
}

std::string ProgramHelp() {
  Table table("<<");
  for (const auto& [name, command] : Commands()) {
    table.Add({"  " + name, command.summary});
  }
  return fmt::format(
      "Doppio runs, trains and fine-tunes Caffe and ONNX models.\n\n"
      "usage: doppio COMMAND [ARGUMENTS]\n\n{}\n"
      "`doppio help COMMAND` shows a command's flags, and `doppio --version` the version.\n"
      "With any command, --plugin=LIB.so[,...] loads layers and solvers of your own.\n",
      table.ToString());
}

std::string CommandHelp(const Command& command) {
  Table table("<<");
  for (const std::string& flag : command.flags) {
    table.Add({"  --" + flag, FlagMeaning(command, flag)});
  }
  return fmt::format("{}.\n\nusage: {}\n\n{}{}example: doppio {}{}\n", command.summary,
                     UsageLine(command), table.ToString(), command.flags.empty() ? "" : "\n",
                     command.name, Spaced(command.example));
}

}  // namespace caffe
