// Reading a command line. The syntax and the flags are gflags', but its parser is not used: that
// one exits by itself, and does not know that a flag belongs to a command.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/command.hpp"

namespace caffe {

struct Invocation {
  enum Action { kRun, kShowHelp, kShowVersion };

  Action action = kRun;
  // Null only for the version, and for the help of the whole program.
  const Command* command = nullptr;
  Operands operands;
  // Caffe's flags that were given to one of Caffe's commands which has no use for them.
  std::vector<std::string> ignored_flags = {};
};

// Sets the flags that `words` name. The first word is the program: if that has the name of a
// command, with or without ".bin", it is that command. Throws on whatever the command does not
// take, except for `ignored_flags`.
Invocation ParseCommandLine(const std::vector<std::string>& words);

// Whether the command line set this flag, even to its default.
bool FlagIsGiven(const char* name);

// Each value that the command line gave a flag, in order. The flag itself holds only the last.
std::vector<std::string> RepeatedFlag(const std::string& name);

// The pieces of `text` between separators, without the empty ones.
std::vector<std::string> SplitList(const std::string& text, char separator = ',');

// Splits at commas, except those inside one of `names` when that name is a whole piece, or starts
// one as in NAME=VALUE.
std::vector<std::string> SplitAroundNames(const std::string& text,
                                          const std::vector<std::string>& names);

// The numbers in "1x3x224x224". Empty unless all are whole, positive and fit an int.
std::vector<int64_t> ParseSizes(const std::string& text);

// The numbers in "104,117,123". Empty unless all are finite numbers.
std::vector<double> ParseNumbers(const std::string& text);

}  // namespace caffe
