// Checked access to a StatePart, which comes from a file and so may lack any field. Include this
// only from source files.
#pragma once

#include <cstdint>
#include <string>

#include "base/check.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

inline void RequireIntact(const StatePart& part, bool condition) {
  DOPPIO_REQUIRE(condition, "the saved state of \"{}\" is damaged.", part.name());
}

inline uint64_t IntegerOf(const StatePart& part, int index) {
  RequireIntact(part, index < part.integer_size());
  return part.integer(index);
}

// An integer that is a count. It is bounded, so that sums of a few cannot overflow.
inline int64_t CountOf(const StatePart& part, int index) {
  RequireIntact(part, IntegerOf(part, index) < uint64_t{1} << 60);
  return static_cast<int64_t>(part.integer(index));
}

inline double RealOf(const StatePart& part, int index) {
  RequireIntact(part, index < part.real_size());
  return part.real(index);
}

inline const std::string& TextOf(const StatePart& part, int index) {
  RequireIntact(part, index < part.text_size());
  return part.text(index);
}

}  // namespace caffe
