#pragma once

#include <chrono>

#include "base/device.hpp"
#include "framework/caffe.hpp"

namespace caffe {

// A wall-clock timer. Reading it stops it; a timer that has never run reads 0. In GPU mode,
// starting and stopping synchronise with the GPU.
class Timer {
 public:
  virtual ~Timer() = default;

  // Restarts from 0. Does nothing if the timer is running.
  virtual void Start() {
    if (!running_) {
      start_ = Now();
      running_ = true;
      has_run_ = true;
    }
  }
  virtual void Stop() {
    if (running_) {
      elapsed_ = Now() - start_;
      running_ = false;
    }
  }

  virtual float Seconds() { return Read<std::ratio<1>>(); }
  virtual float MilliSeconds() { return Read<std::milli>(); }
  virtual float MicroSeconds() { return Read<std::micro>(); }

  static bool initted() { return true; }
  bool running() const { return running_; }
  bool has_run_at_least_once() const { return has_run_; }

 protected:
  using Clock = std::chrono::steady_clock;

  virtual Clock::time_point Now() const {
    if (Device* const gpu = Caffe::device()) {
      gpu->Wait();
    }
    return Clock::now();
  }

 private:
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

// A timer that never synchronises with the GPU.
class CPUTimer : public Timer {
 protected:
  Clock::time_point Now() const override { return Clock::now(); }
};

}  // namespace caffe
