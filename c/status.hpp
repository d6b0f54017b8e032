// From exceptions to the C API's status codes.
#pragma once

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
};

// Runs `action`, whose Errors are all the caller's fault.
template <typename Action>
decltype(auto) CheckingArguments(Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw BadArgument(error.what());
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

}  // namespace caffe::c
