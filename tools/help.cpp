#include "tools/help.hpp"

#include <fmt/format.h>
#include <gflags/gflags.h>

#include "tools/table.hpp"

namespace caffe {
namespace {

std::string DescribeFlag(const std::string& name) {
  const gflags::CommandLineFlagInfo flag = gflags::GetCommandLineFlagInfoOrDie(name.c_str());
  const std::string& value = flag.default_value;
  if (value.empty() || value == "0" || value == "-1" || value == "false") {
    return flag.description;
  }
  return fmt::format("{} (default: {})", flag.description, value);
}

std::string Spaced(const std::string& words) { return words.empty() ? "" : " " + words; }

}  // namespace

std::string UsageLine(const Command& command) {
  return "doppio " + command.name + Spaced(command.usage) +
         (command.flags.empty() ? "" : " [FLAGS]");
}

std::string ProgramHelp() {
  Table table("<<");
  for (const auto& [name, command] : Commands()) {
    table.Add({"  " + name, command.summary});
  }
  return fmt::format(
      "Doppio trains and runs Caffe's nets.\n\n"
      "usage: doppio COMMAND [ARGUMENTS]\n\n{}\n"
      "`doppio help COMMAND` shows a command's flags, and `doppio --version` the version.\n"
      "With any command, --plugin=LIB.so[,...] loads layers and solvers of your own.\n",
      table.ToString());
}

std::string CommandHelp(const Command& command) {
  Table table("<<");
  for (const std::string& flag : command.flags) {
    table.Add({"  --" + flag, DescribeFlag(flag)});
  }
  return fmt::format("{}.\n\nusage: {}\n\n{}{}example: doppio {}{}\n", command.summary,
                     UsageLine(command), table.ToString(), command.flags.empty() ? "" : "\n",
                     command.name, Spaced(command.example));
}

}  // namespace caffe
