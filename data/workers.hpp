#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "base/fork.hpp"
#include "base/function_ref.hpp"

namespace caffe {

// Threads that sleep between jobs. They are not the compute pool's, which is busy with the batch
// before, and whose idle threads spin. One thread at a time calls Run. A forked child starts
// threads of its own.
class Workers {
 public:
  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  // Calls `job` `count` times at once, one of them on the calling thread, and waits for all. A
  // thread starts when it is first needed. `job` must not throw, and its parallel loops are serial.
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
  int unfinished_ = 0;  // Those, and the ones under way.
  bool stopping_ = false;
  AfterFork after_fork_{[this] { ForgetThreads(); }};
};

}  // namespace caffe
