#include "compat/signal_handler.hpp"

#include <atomic>
#include <csignal>

namespace caffe {
namespace {

std::atomic<bool> got_sigint = false;
std::atomic<bool> got_sighup = false;

void NoteSignal(int number) { (number == SIGINT ? got_sigint : got_sighup) = true; }

}  // namespace

SignalHandler::SignalHandler(SolverAction::Enum on_sigint, SolverAction::Enum on_sighup)
    : on_sigint_(on_sigint),
      on_sighup_(on_sighup),
      earlier_sigint_(std::signal(SIGINT, NoteSignal)),
      earlier_sighup_(std::signal(SIGHUP, NoteSignal)) {}

SignalHandler::~SignalHandler() {
  std::signal(SIGINT, earlier_sigint_);
  std::signal(SIGHUP, earlier_sighup_);
}

ActionCallback SignalHandler::GetActionFunction() const {
  return [on_sigint = on_sigint_, on_sighup = on_sighup_] {
    if (got_sighup.exchange(false)) {
      return on_sighup;
    }
    return got_sigint.exchange(false) ? on_sigint : SolverAction::NONE;
  };
}

}  // namespace caffe
