#include "data/workers.hpp"

#include "base/threads.hpp"

namespace caffe {

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& thread : threads_) {
    thread.join();
  }
}

void Workers::Run(int count, FunctionRef<void()> job) {
  while (static_cast<int>(threads_.size()) < count - 1) {
    threads_.emplace_back([this] { Serve(); });
  }
  std::unique_lock lock(mutex_);
  job_ = &job;
  unclaimed_ = count - 1;
  unfinished_ = count - 1;
  lock.unlock();
  posted_.notify_all();
  const SerialScope serial;
  job();
  lock.lock();
  finished_.wait(lock, [&] { return unfinished_ == 0; });
}

void Workers::ForgetThreads() {
  ResetAfterFork(&threads_);
  ResetAfterFork(&mutex_);
  ResetAfterFork(&posted_);
  ResetAfterFork(&finished_);
}

void Workers::Serve() {
  const SerialScope serial;
  std::unique_lock lock(mutex_);
  while (true) {
    posted_.wait(lock, [&] { return stopping_ || unclaimed_ > 0; });
    if (stopping_) {
      return;
    }
    --unclaimed_;
    lock.unlock();
    (*job_)();
    lock.lock();
    if (--unfinished_ == 0) {
      finished_.notify_one();
    }
  }
}

}  // namespace caffe
