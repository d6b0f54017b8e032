#include "tools/terminal/results.hpp"

#include <glog/logging.h>

#include "tools/terminal/progress_bar.hpp"

namespace caffe {

bool LogsCaffeLines() { return !OnTerminal() || !FLAGS_log_dir.empty(); }

void PrintAndLog(const std::string& line, const std::string& log_suffix) {
  LOG_IF(INFO, LogsCaffeLines()) << ForTerminal(line) << log_suffix;
  PrintLine("{}", line);
}

}  // namespace caffe
