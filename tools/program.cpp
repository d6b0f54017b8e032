#include "tools/program.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <new>

#include <glog/logging.h>
#include <unistd.h>

#include "base/check.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "io/input_guard.hpp"
#include "tools/command_line.hpp"
#include "tools/flags/plugins.hpp"
#include "tools/terminal/help.hpp"

namespace caffe {
namespace {

// Before the command line is read, so that its flags win, as do GLOG_* variables.
void SetLoggingDefaults() {
  if (std::getenv("GLOG_alsologtostderr") == nullptr) {
    FLAGS_alsologtostderr = true;
  }
  if (std::getenv("GLOG_log_year_in_prefix") == nullptr) {
    FLAGS_log_year_in_prefix = false;
  }
}

// glog would go on without its files.
void PrepareLogFolder() {
  std::error_code error;
  std::filesystem::create_directories(FLAGS_log_dir, error);
  DOPPIO_REQUIRE(!error, "--log_dir: the folder {} cannot be made: {}.", FLAGS_log_dir,
                 error.message());
  DOPPIO_REQUIRE(access(FLAGS_log_dir.c_str(), W_OK | X_OK) == 0,
                 "--log_dir: the folder {} cannot be written to.", FLAGS_log_dir);
}

void OpenLog(const std::string& program) {
  static std::string name;  // glog keeps the pointer.
  if (google::IsGoogleLoggingInitialized()) {
    google::ShutdownGoogleLogging();
  }
  if (!FLAGS_log_dir.empty() && !FLAGS_logtostderr) {
    PrepareLogFolder();
  }
  name = program;
  google::InitGoogleLogging(name.c_str());
  for (int severity = 0; FLAGS_log_dir.empty() && severity < google::NUM_SEVERITIES; ++severity) {
    google::SetLogDestination(severity, "");  // No file.
  }
}

}  // namespace

void StartLogging(const std::string& program) {
  if (!google::IsGoogleLoggingInitialized()) {
    SetLoggingDefaults();
    OpenLog(program);
  }
}

std::string& ProgramFile() {
  static std::string path = "/proc/self/exe";
  return path;
}

void RunProgram(const std::vector<std::string>& words) {
  std::signal(SIGXFSZ, SIG_IGN);  // A write past a quota then fails, with a message.
  SetLoggingDefaults();
  const Invocation invocation = ParseCommandLine(words);
  const Command* const command = invocation.command;
  switch (invocation.action) {
    case Invocation::kShowVersion:
      fmt::print("doppio {}\n", kDoppioVersion);
      break;
    case Invocation::kShowHelp:
      fmt::print("{}", command != nullptr ? CommandHelp(*command) : ProgramHelp());
      break;
    case Invocation::kRun: {
      const InputGuard guard;
      OpenLog(words.front());
      for (const std::string& flag : invocation.ignored_flags) {
        LOG(WARNING) << "Ignoring --" << flag << ", which " << command->name << " has no use for.";
      }
      LoadPlugins();
      command->run(invocation.operands);
      break;
    }
  }
  DOPPIO_REQUIRE(std::fflush(stdout) == 0, "the results could not be written to standard output.");
}

int ReportFailure(const std::exception& error) {
  const char* const message = dynamic_cast<const std::bad_alloc*>(&error) != nullptr
                                  ? "there is not enough memory. Try a smaller batch or input."
                                  : error.what();
  std::fflush(stdout);
  std::fprintf(stderr, "error: %s\n", ForTerminal(message, "\n").c_str());
  return EXIT_FAILURE;
}

}  // namespace caffe
