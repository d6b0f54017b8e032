#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <utility>

#include "base/fork.hpp"
#include "layers/data/internal_thread.hpp"

namespace caffe {

// A thread-safe queue. If an InternalThread is stopped while it waits for an item, the wait ends.
template <typename T>
class BlockingQueue {
 public:
  void push(const T& item) {
    const ForkDelay delay;
    const std::lock_guard<std::mutex> lock(mutex_);
    items_.push_back(item);
    filled_.notify_all();
  }

  // These wait for an item.
  T pop(const std::string& log_on_wait = "") {
    const std::unique_lock<std::mutex> lock = AwaitItem();
    return TakeFirst();
  }
  T peek() {
    const std::unique_lock<std::mutex> lock = AwaitItem();
    return items_.front();
  }

  // These return false if there is none.
  bool try_pop(T* item) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (items_.empty()) {
      return false;
    }
    *item = TakeFirst();
    return true;
  }
  bool try_peek(T* item) {
    const std::lock_guard<std::mutex> lock(mutex_);
    if (items_.empty()) {
      return false;
    }
    *item = items_.front();
    return true;
  }

  size_t size() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    return items_.size();
  }

 private:
  std::unique_lock<std::mutex> AwaitItem() {
    return InternalThread::Await(&mutex_, &filled_, [this] { return !items_.empty(); });
  }
  T TakeFirst() {
    const ForkDelay delay;
    T item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

  mutable std::mutex mutex_;
  std::condition_variable filled_;
  std::deque<T> items_;
  AfterFork after_fork_{[this] {
    ResetAfterFork(&mutex_);
    ResetAfterFork(&filled_);
  }};
};

}  // namespace caffe
