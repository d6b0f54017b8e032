#pragma once

#include "base/random.hpp"

namespace caffe {

inline bool Happens(double chance, Random* random) { return random->Uniform() < chance; }

inline float Between(double low, double high, Random* random) {
  return static_cast<float>(low + (high - low) * random->Uniform());
}

}  // namespace caffe
