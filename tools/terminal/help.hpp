// Help text, generated from the table of commands.
#pragma once

#include <string>

#include "tools/command.hpp"

namespace caffe {

// "doppio test --model=NET [FLAGS]".
std::string UsageLine(const Command& command);

// What one of its flags does, with the default value if that is informative.
std::string FlagMeaning(const Command& command, const std::string& flag);

// Every command, with its summary.
std::string ProgramHelp();

// One command's usage, flags and example.
std::string CommandHelp(const Command& command);

}  // namespace caffe
