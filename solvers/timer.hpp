#pragma once

#include <chrono>

namespace caffe {

// A stopwatch, of wall time. Reading it stops it; one that has never run reads 0.
class Timer {
 public:
  virtual ~Timer() = default;

  // From 0, unless it is running.
  virtual void Start() {
    if (!running_) {
      start_ = Clock::now();
      running_ = true;
      has_run_ = true;
    }
  }
  virtual void Stop() {
    if (running_) {
      elapsed_ = Clock::now() - start_;
      running_ = false;
    }
  }

  virtual float Seconds() { return Read<std::ratio<1>>(); }
  virtual float MilliSeconds() { return Read<std::milli>(); }
  virtual float MicroSeconds() { return Read<std::micro>(); }

  static bool initted() { return true; }
  bool running() const { return running_; }
  bool has_run_at_least_once() const { return has_run_; }

 private:
  using Clock = std::chrono::steady_clock;

  template <typename Unit>
  float Read() {
    Stop();
    return std::chrono::duration<float, Unit>(elapsed_).count();
  }

  Clock::time_point start_;
  Clock::duration elapsed_ = Clock::duration::zero();
  bool running_ = false;
  bool has_run_ = false;
};

class CPUTimer : public Timer {};

}  // namespace caffe
