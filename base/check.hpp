// Throwing errors with formatted messages. It needs C++17, so Caffe's headers leave it out.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/shape.hpp"

template <>
struct fmt::formatter<caffe::Shape> : fmt::formatter<std::string_view> {
  auto format(const caffe::Shape& shape, format_context& out) const {  // NOLINT: fmt's name.
    return formatter<std::string_view>::format(shape.ToString(), out);
  }
};

namespace caffe {

template <typename... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

// Runs `action`. An Error that it throws is passed on with "PLACE: " before its message.
template <typename Action>
decltype(auto) At(std::string_view place, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error.At(std::string(place));
  }
}

// Like At, for reading a record of a data source.
template <typename Action>
decltype(auto) InRecord(const std::string& record, Action&& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error.InRecord(record);
  }
}

}  // namespace caffe

// Throws unless `condition` holds. The message's arguments are evaluated only then.
#define DOPPIO_REQUIRE(condition, ...) ((condition) ? void() : ::caffe::Fail(__VA_ARGS__))
