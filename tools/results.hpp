// Where a command's words go. People parse Caffe's log lines, so those are always written to a
// pipe or a file; a person at a terminal gets a progress bar and the results instead.
#pragma once

#include <string>

namespace caffe {

// True off a terminal, and wherever log files are asked for.
bool LogsCaffeLines();

// Prints a line on standard output, and where LogsCaffeLines, logs it with `log_suffix`.
void PrintAndLog(const std::string& line, const std::string& log_suffix = "");

}  // namespace caffe
