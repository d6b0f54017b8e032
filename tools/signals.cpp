#include "tools/signals.hpp"

#include <atomic>
#include <csignal>
#include <cstring>

#include "base/check.hpp"

namespace caffe {
namespace {

// Any thread may run a handler.
std::atomic<bool> stop_signalled = false;
std::atomic<bool> snapshot_signalled = false;
std::atomic<bool> terminated = false;
std::atomic<int> fatal_signal = 0;

// A signal from the terminal also ends the rest of a pipeline, such as `| tee log`. Logging to
// that must not then stop a run that the signal asks to go on.
void OutliveReaders(int) { std::signal(SIGPIPE, SIG_IGN); }

void SignalStop(int number) {
  OutliveReaders(number);
  stop_signalled = true;
  if (number == SIGTERM) {
    terminated = true;
  }
}

void SignalFatal(int number) {
  fatal_signal = number;
  SignalStop(SIGTERM);
}

void SignalSnapshot(int number) {
  OutliveReaders(number);
  snapshot_signalled = true;
}

void Catch(int number, SolverAction::Enum action) {
  struct sigaction handling = {};
  handling.sa_flags = SA_RESTART;
  switch (action) {
    case SolverAction::NONE:
      handling.sa_handler = OutliveReaders;
      break;
    case SolverAction::SNAPSHOT:
      handling.sa_handler = SignalSnapshot;
      break;
    case SolverAction::STOP:
      handling.sa_handler = SignalStop;
      break;
  }
  sigaction(number, &handling, nullptr);
}

}  // namespace

void CatchSignals(SolverAction::Enum on_sigint, SolverAction::Enum on_sighup) {
  Catch(SIGINT, on_sigint);
  Catch(SIGHUP, on_sighup);
  Catch(SIGTERM, SolverAction::STOP);
  // Schedulers warn with the first three. The last says that the log's reader has gone.
  for (const int number : {SIGUSR1, SIGUSR2, SIGXCPU, SIGPIPE}) {
    struct sigaction handling = {};
    if (sigaction(number, nullptr, &handling) == 0 && handling.sa_handler == SIG_DFL) {
      handling.sa_handler = SignalFatal;
      handling.sa_flags = SA_RESTART;
      sigaction(number, &handling, nullptr);
    }
  }
}

SolverAction::Enum TakeSignalledAction() {
  if (snapshot_signalled.exchange(false)) {
    return SolverAction::SNAPSHOT;
  }
  return stop_signalled ? SolverAction::STOP : SolverAction::NONE;
}

bool WasTerminated() { return terminated; }

bool HadFatalSignal() { return fatal_signal != 0; }

void RequireNoFatalSignal() {
  DOPPIO_REQUIRE(!HadFatalSignal(), "SIG{} stopped the run. Go on with --snapshot=latest.",
                 sigabbrev_np(fatal_signal));
}

}  // namespace caffe
