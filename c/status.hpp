// From exceptions to the C API's status codes.
#pragma once

#include <cstring>
#include <string>

#include "base/check.hpp"
#include "base/function_ref.hpp"
#include "c/doppio.h"

namespace caffe::c {

// Runs `action`, and throws nothing. An Error becomes `failure`, unless it is a BadArgument.
doppio_status StatusOf(doppio_status failure, FunctionRef<void()> action) noexcept;

class BadArgument : public Error {
 public:
  using Error::Error;
  explicit BadArgument(const Error& error) : Error(error) {}
};

// Runs `action`, whose Errors are all the caller's fault.
template <typename Action>
decltype(auto) CheckingArguments(Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw BadArgument(error);
  }
}

// Gives `pointer` back, or throws BadArgument.
template <typename T>
T* NotNull(T* pointer, const char* name) {
  if (pointer == nullptr) {
    throw BadArgument(fmt::format("the argument `{}` is NULL.", name));
  }
  return pointer;
}

// The value in an enum that the caller filled. C allows any int there, and C++ does not.
template <typename Enum>
int CodeIn(const Enum& field) {
  static_assert(sizeof field == sizeof(int));
  int code = 0;
  std::memcpy(&code, &field, sizeof code);
  return code;
}

}  // namespace caffe::c
