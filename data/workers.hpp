#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "base/fork.hpp"
#include "base/function_ref.hpp"

namespace caffe {

// The data loader's threads, which sleep between jobs. They are separate from the compute pool,
// which is busy with the previous batch and whose idle threads spin. One thread at a time calls
// Run. A forked child starts threads of its own.
class Workers {
 public:
  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  // Runs `count` concurrent calls of `job`, one on the calling thread, and waits for all. A thread
  // starts when first needed. `job` must not throw, and parallel loops inside it run serially.
  void Run(int count, FunctionRef<void()> job);

 private:
  void Serve();
  void ForgetThreads();

  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const FunctionRef<void()>* job_ = nullptr;
  int unclaimed_ = 0;   // Calls of the job that no thread has begun.
  int unfinished_ = 0;  // The unclaimed calls, plus those in progress.
  bool stopping_ = false;
  AfterFork after_fork_{[this] { ForgetThreads(); }};
};

}  // namespace caffe
