#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace caffe {

// An object with a thread of its own. A subclass calls StopInternalThread in its destructor, before
// the members that the thread uses are gone.
class InternalThread {
 public:
  InternalThread() = default;
  InternalThread(const InternalThread&) = delete;
  InternalThread& operator=(const InternalThread&) = delete;
  virtual ~InternalThread();

  // The thread gets the caller's mode, and a seed drawn from the caller's random stream.
  void StartInternalThread();
  // Returns when the thread has ended. Does nothing if there is none.
  void StopInternalThread();
  bool is_started() const { return thread_.joinable(); }

 protected:
  // What the thread runs. It returns soon after must_stop() turns true. What it throws is logged.
  virtual void InternalThreadEntry() {}
  // Called by StopInternalThread once must_stop() is true, to end any wait of the thread's.
  virtual void WakeInternalThread() {}
  bool must_stop() const { return must_stop_; }

  // Like StartInternalThread, but draws nothing.
  void StartSeededThread(uint64_t seed);

 private:
  std::thread thread_;
  std::atomic<bool> must_stop_{false};
};

}  // namespace caffe
