#pragma once

#include <string>

namespace caffe {

// NOLINTNEXTLINE(readability-identifier-naming): Caffe's name.
inline std::string format_int(int number, int least_digits = 0) {
  std::string text = std::to_string(number);
  const int missing = least_digits - static_cast<int>(text.size());
  return missing > 0 ? text.insert(0, missing, '0') : text;
}

}  // namespace caffe
