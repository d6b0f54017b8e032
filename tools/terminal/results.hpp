// Where a command's output goes. Scripts parse Caffe's log lines, so those are always written to a
// pipe or a file; a terminal shows a progress bar and the results instead.
#pragma once

#include <string>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"

namespace caffe {

// True when not on a terminal, and whenever log files are requested.
bool LogsCaffeLines();

// Prints one line on standard output. The control codes of any name in it are shown as text.
template <typename... Args>
void PrintLine(fmt::format_string<Args...> format, Args&&... args) {
  fmt::print("{}\n", ForTerminal(fmt::format(format, std::forward<Args>(args)...)));
}

// Prints a line on standard output, and where LogsCaffeLines, logs it with `log_suffix`.
void PrintAndLog(const std::string& line, const std::string& log_suffix = "");

}  // namespace caffe
