#include "c/status.hpp"

#include <new>

namespace caffe::c {
namespace {

thread_local std::string last_message;
// Points into `last_message`, unless there was no memory for it.
thread_local const char* last_error = "";

constexpr const char* kOutOfMemory = "out of memory.";

doppio_status Report(doppio_status status, const char* message) noexcept {
  try {
    last_message = message;
    last_error = last_message.c_str();
  } catch (const std::bad_alloc&) {
    last_error = kOutOfMemory;
  }
  return status;
}

doppio_status Report(doppio_status status, const Error& error) noexcept {
  const bool lacks_memory = error.cause().rfind("out of memory", 0) == 0;
  return Report(lacks_memory ? DOPPIO_ERROR_MEMORY : status, error.what());
}

}  // namespace

doppio_status StatusOf(doppio_status failure, FunctionRef<void()> action) noexcept {
  try {
    action();
    return DOPPIO_OK;
  } catch (const BadArgument& error) {
    return Report(DOPPIO_ERROR_ARGUMENT, error);
  } catch (const Error& error) {
    return Report(failure, error);
  } catch (const std::bad_alloc&) {
    return Report(DOPPIO_ERROR_MEMORY, kOutOfMemory);
  } catch (const std::exception& error) {
    return Report(DOPPIO_ERROR_INTERNAL, error.what());
  } catch (...) {
    return Report(DOPPIO_ERROR_INTERNAL, "an exception of an unknown type was thrown.");
  }
}

}  // namespace caffe::c

const char* doppio_last_error() { return caffe::c::last_error; }
