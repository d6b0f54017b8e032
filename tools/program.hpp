// The `doppio` program, which can also be invoked under the names of Caffe's programs. It is a
// library so that the command that pip installs can run it inside Python.
#pragma once

#include <exception>
#include <string>
#include <vector>

namespace caffe {

// Runs a command line, whose first word is the program's name. Throws to fail.
void RunProgram(const std::vector<std::string>& words);

// Prints the error, and returns the exit status.
int ReportFailure(const std::exception& error);

// The file that starts the program: this process's own, unless a host names its script.
std::string& ProgramFile();

// Sets up logging as the program does, unless the process has already initialised glog.
void StartLogging(const std::string& program);

}  // namespace caffe
