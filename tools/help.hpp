// What the program says of itself, made from the table of commands.
#pragma once

#include <string>

#include "tools/command.hpp"

namespace caffe {

// "doppio test --model=NET [FLAGS]".
std::string UsageLine(const Command& command);

// Every command, with its summary.
std::string ProgramHelp();

// One command's usage, flags and example.
std::string CommandHelp(const Command& command);

}  // namespace caffe
