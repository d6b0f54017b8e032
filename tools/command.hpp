// The subcommands of `doppio`. Each has a file, which defines its gflags and registers it:
//
//   const CommandRegistration kGreetCommand({
//       "greet",
//       "Say hello to people",
//       "--language=CODE FIRST [OTHERS...]",
//       {"language", "loud"},
//       "--language=it --loud Ada",
//       Greet,
//   });
#pragma once

#include <map>
#include <string>
#include <vector>

namespace caffe {

// The words of a command line that are not flags.
using Operands = std::vector<std::string>;

struct Command {
  std::string name;
  // One line, with no full stop.
  std::string summary;
  // Shown, and enforced before `run`: "--flag=VALUE" is a flag that must be given, "WORD" an
  // operand, "[WORD]" an optional one, and "[WORD...]" any number of them.
  std::string usage;
  // The command's flags, in the order of its help. An entry "flag: Meaning" gives a shared flag a
  // description specific to this command; registration moves those to `meanings`.
  std::vector<std::string> flags;
  // What follows the name in a typical call.
  std::string example;
  // Prints results on standard output, and throws Error to fail.
  void (*run)(const Operands&);
  // If Caffe has a program of this name, its folder under build/, such as "examples/mnist".
  std::string caffe_folder = {};
  std::map<std::string, std::string> meanings = {};
};

struct CommandRegistration {
  explicit CommandRegistration(const Command& command);
};

// By name.
const std::map<std::string, Command>& Commands();

// Throws if there is no such command, and suggests the most similar name.
const Command& FindCommand(const std::string& name);

}  // namespace caffe
