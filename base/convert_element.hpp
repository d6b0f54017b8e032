#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

namespace caffe {

// A cast that is defined for every value. A cast to an integer type drops the fraction, clamps to
// the type's range, and turns NaN into 0. A cast to bool gives true for any value but 0.
template <typename To, typename From>
To ConvertElement(From value) {
  if constexpr (std::is_same_v<To, bool>) {
    return static_cast<double>(value) != 0;
  } else if constexpr (std::is_integral_v<To> && !std::is_same_v<To, From>) {
    using Limits = std::numeric_limits<To>;
    const auto real = static_cast<double>(value);
    if (real >= static_cast<double>(Limits::max())) {
      return Limits::max();
    }
    if (real <= static_cast<double>(Limits::min())) {
      return Limits::min();
    }
    if constexpr (std::is_integral_v<From>) {
      return static_cast<To>(value);
    } else {
      return std::isnan(real) ? To{0} : static_cast<To>(real);
    }
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace caffe
