#include "base/fork.hpp"

#include <mutex>
#include <set>
#include <utility>

#include <omp.h>
#include <pthread.h>

namespace caffe {
namespace {

// A fork takes it for writing. Readers go first, so one ForkDelay may wait for the work of another.
pthread_rwlock_t fork_gate = PTHREAD_RWLOCK_INITIALIZER;
thread_local int thread_delays = 0;
thread_local int delays_at_fork = 0;

std::mutex actions_mutex;

// Never destroyed, as a net may outlive main.
std::set<const std::function<void()>*>& ChildActions() {
  static auto* const actions = new std::set<const std::function<void()>*>;
  return *actions;
}

// Returns the number that this thread had.
int SetDelays(int count) {
  if (count > 0 && thread_delays == 0) {
    pthread_rwlock_rdlock(&fork_gate);
  } else if (count == 0 && thread_delays > 0) {
    pthread_rwlock_unlock(&fork_gate);
  }
  return std::exchange(thread_delays, count);
}

void PrepareToFork() {
  omp_pause_resource_all(omp_pause_soft);
  delays_at_fork = SetDelays(0);
  pthread_rwlock_wrlock(&fork_gate);
}

void ResumeInParent() {
  pthread_rwlock_unlock(&fork_gate);
  SetDelays(delays_at_fork);
}

void ResumeInChild() {
  pthread_rwlock_init(&fork_gate, nullptr);
  SetDelays(delays_at_fork);
  for (const std::function<void()>* action : ChildActions()) {
    (*action)();
  }
}

[[maybe_unused]] const int kForkHandlers =
    pthread_atfork(PrepareToFork, ResumeInParent, ResumeInChild);

}  // namespace

ForkDelay::ForkDelay() { SetDelays(thread_delays + 1); }

ForkDelay::~ForkDelay() { SetDelays(thread_delays - 1); }

ForkWindow::ForkWindow() : delays_(SetDelays(0)) {}

ForkWindow::~ForkWindow() { SetDelays(delays_); }

AfterFork::AfterFork(std::function<void()> action) : action_(std::move(action)) {
  const ForkDelay delay;
  const std::lock_guard lock(actions_mutex);
  ChildActions().insert(&action_);
}

AfterFork::~AfterFork() {
  const ForkDelay delay;
  const std::lock_guard lock(actions_mutex);
  ChildActions().erase(&action_);
}

}  // namespace caffe
