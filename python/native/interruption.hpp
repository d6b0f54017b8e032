#pragma once

#include <chrono>

#include "python/native/bindings.hpp"

namespace caffe::python {

// Lets Python handle signals during a computation that has given up the GIL.
class Interruption {
 public:
  // Throws what a handler raises, such as KeyboardInterrupt. Cheap enough to call at every step,
  // as it seldom waits for the GIL.
  void Check() {
    if (Clock::now() < due_) {
      return;
    }
    const GilHeld gil;
    due_ = Clock::now() + kInterval;
    if (PyErr_CheckSignals() != 0) {
      throw py::error_already_set();
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kInterval{100};

  Clock::time_point due_ = Clock::now() + kInterval;
};

}  // namespace caffe::python
