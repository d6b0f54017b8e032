// Giving up the GIL and taking it back, in place of pybind11's guards and calls.
//
// Once the interpreter is exiting, it ends any daemon thread that asks for the GIL, by unwinding
// its stack. That aborts the process in a destructor, and frees Python's objects without the GIL.
// Here such a thread sleeps until the process is gone.
#pragma once

#include <optional>
#include <utility>

#include <cxxabi.h>
#include <pybind11/pybind11.h>
#include <unistd.h>

#include "base/fork.hpp"

namespace caffe::python {

namespace py = pybind11;

template <typename Action>
auto SleepIfEnded(Action action) {
  try {
    return action();
  } catch (const abi::__forced_unwind&) {
    while (true) {
      pause();
    }
  }
}

// Lets other threads run Python during its life.
class GilReleased {
 public:
  GilReleased() : outer_(std::exchange(saved_state, PyEval_SaveThread())) {}
  ~GilReleased() {
    SleepIfEnded([this] { PyEval_RestoreThread(std::exchange(saved_state, outer_)); });
  }
  GilReleased(const GilReleased&) = delete;
  GilReleased& operator=(const GilReleased&) = delete;

  // This thread's, or null outside such a life. Python forgets it on exiting.
  static PyThreadState* state() { return saved_state; }

 private:
  static inline thread_local PyThreadState* saved_state = nullptr;
  PyThreadState* outer_;
};

// Holds the GIL during its life, on any thread.
class GilHeld {
 public:
  GilHeld() {
    PyThreadState* const state = GilReleased::state();
    if (state == nullptr) {
      SleepIfEnded([this] { acquired_.emplace(); });
    } else if (state != py::detail::get_thread_state_unchecked()) {
      SleepIfEnded([state] { PyEval_RestoreThread(state); });
      restored_ = true;
    }
  }
  ~GilHeld() {
    if (restored_) {
      PyEval_SaveThread();
    }
  }
  GilHeld(const GilHeld&) = delete;
  GilHeld& operator=(const GilHeld&) = delete;

 private:
  ForkWindow window_;  // A thread that forks holds the GIL, and must not wait for this one.
  std::optional<py::gil_scoped_acquire> acquired_;
  bool restored_ = false;
};

// Runs Python code, which may give up the GIL at any time. The caller holds it.
template <typename... Arguments>
py::object Call(py::handle function, Arguments&&... arguments) {
  const py::tuple packed = py::make_tuple(std::forward<Arguments>(arguments)...);
  PyObject* const result =
      SleepIfEnded([&] { return PyObject_CallObject(function.ptr(), packed.ptr()); });
  if (result == nullptr) {
    throw py::error_already_set();
  }
  return py::reinterpret_steal<py::object>(result);
}

}  // namespace caffe::python
