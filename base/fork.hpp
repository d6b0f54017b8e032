// Support for fork(). A child process has only the thread that forked, so it would deadlock on a
// lock that another thread held, or when waiting for that thread. The compute thread pools,
// Doppio's and OpenMP's, are shut down before each fork, and parent and child each start new ones.
#pragma once

#include <functional>
#include <new>

namespace caffe {

// While a ForkDelay exists, a fork() on another thread waits. Use it around work that takes locks
// which a child may need, including locks inside libraries. That work must not wait for a thread
// that may fork. ForkDelays may be nested.
class ForkDelay {
 public:
  ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
  ~ForkDelay();
};

// While a ForkWindow exists, the earlier ForkDelays of its thread do not block a fork().
class ForkWindow {
 public:
  ForkWindow();
  ForkWindow(const ForkWindow&) = delete;
  ForkWindow& operator=(const ForkWindow&) = delete;
  ~ForkWindow();

 private:
  int delays_;
};

// While an AfterFork exists, each forked child starts by calling `action`, which must not create or
// destroy an AfterFork.
class AfterFork {
 public:
  explicit AfterFork(std::function<void()> action);
  AfterFork(const AfterFork&) = delete;
  AfterFork& operator=(const AfterFork&) = delete;
  ~AfterFork();

 private:
  std::function<void()> action_;
};

// In a child process, constructs a new object over one inherited from the parent, without running
// the old object's destructor.
template <typename T>
void ResetAfterFork(T* object) {
  new (object) T();
}

}  // namespace caffe
