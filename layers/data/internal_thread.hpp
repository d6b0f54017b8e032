#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "base/fork.hpp"

namespace caffe {

// An object with a thread of its own. A subclass calls StopInternalThread in its destructor, before
// the members that the thread uses are destroyed. In a forked child process, the thread is not
// running.
class InternalThread {
 public:
  InternalThread() = default;
  InternalThread(const InternalThread&) = delete;
  InternalThread& operator=(const InternalThread&) = delete;
  virtual ~InternalThread();

  // The thread gets the caller's mode and solver rank, and a seed from Caffe::rng_stream().
  void StartInternalThread();
  // Returns when the thread has ended. Does nothing if there is none.
  void StopInternalThread();
  bool is_started() const { return thread_.joinable(); }

  // Locks `mutex`, and waits until `ready`. If an InternalThread is stopped while it waits here,
  // this throws Stopped, which InternalThreadEntry must not catch.
  static std::unique_lock<std::mutex> Await(std::mutex* mutex, std::condition_variable* changed,
                                            const std::function<bool()>& ready);

 protected:
  // Thrown by Await. It is not a std::exception, so that error handlers do not catch it.
  struct Stopped {};

  // What the thread runs. It returns soon after must_stop() turns true.
  virtual void InternalThreadEntry() {}
  // Called last on a thread that ends with any other exception. By default it logs the exception.
  virtual void OnThreadFailure(const std::exception_ptr& failure);
  bool must_stop() const { return must_stop_; }

  // Whether the thread was running in the parent of this process, and has not been stopped here.
  bool lost_to_fork() const { return lost_to_fork_; }

  // Like StartInternalThread, but takes the seed instead of drawing a random one.
  void StartSeededThread(uint64_t seed);

 private:
  // Records the mutex and condition that the thread is waiting on; null if it is not waiting.
  void SetWait(std::mutex* mutex, std::condition_variable* changed);
  void Wake();
  void ForgetThread();

  std::thread thread_;
  std::atomic<bool> must_stop_{false};
  std::mutex wait_guard_;
  std::mutex* wait_mutex_ = nullptr;
  std::condition_variable* wait_condition_ = nullptr;
  bool lost_to_fork_ = false;
  AfterFork after_fork_{[this] { ForgetThread(); }};
};

}  // namespace caffe
