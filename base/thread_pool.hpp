#pragma once

#include <memory>
#include <vector>

#include "base/function_ref.hpp"

namespace caffe {

// The worker threads of one calling thread. Between jobs they spin briefly, and then sleep.
//
// Each share of a job is offered to the same worker every time, so that its data stays in that
// worker's cache. Any free thread may steal a share that has not been started. A worker that the
// system has descheduled therefore delays the job only if it is in the middle of a share.
class ThreadPool {
 public:
  // The calling thread's pool. Its workers stop when that thread exits, and before it forks.
  static ThreadPool& OfThisThread();

  ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Calls share(i) for each i below `count`, on up to that many threads, including the caller.
  // `share` must not throw, and must not use this pool.
  void Run(int count, FunctionRef<void(int)> share);

 private:
  class Signal;
  class Worker;

  std::vector<std::unique_ptr<Worker>> workers_;  // For the shares from 1 on.
};

}  // namespace caffe
