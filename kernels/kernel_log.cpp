#include "kernels/kernel_log.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace caffe::kernels {
namespace {

thread_local KernelLog* current_log = nullptr;

}  // namespace

KernelLog::KernelLog() : outer_(std::exchange(current_log, this)) {}

KernelLog::~KernelLog() { current_log = outer_; }

std::vector<std::string> KernelLog::Take() {
  std::vector<std::string> distinct;
  for (const std::string& call : std::exchange(calls_, {})) {
    if (std::count(distinct.begin(), distinct.end(), call) == 0) {
      distinct.push_back(call);
    }
  }
  return distinct;
}

KernelLog::Call::Call(const char* kernel) {
  if (current_log != nullptr && current_log->depth_++ == 0) {
    current_log->calls_.emplace_back(kernel);
  }
}

KernelLog::Call::~Call() {
  if (current_log != nullptr) {
    --current_log->depth_;
  }
}

void KernelLog::NoteAlgorithm(const char* algorithm) {
  if (current_log != nullptr && current_log->depth_ == 1) {
    current_log->calls_.back() += fmt::format(" ({})", algorithm);
  }
}

}  // namespace caffe::kernels
