#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

// A random byte, given a net's score for each.
inline char DrawCharacter(std::vector<float> scores, std::mt19937* random) {
  // Below 1, likely characters become likelier still.
  constexpr float kTemperature = 0.6;
  const float best = *std::max_element(scores.begin(), scores.end());
  for (float& score : scores) {
    score = std::exp((score - best) / kTemperature);
  }
  return static_cast<char>(std::discrete_distribution<int>(scores.begin(), scores.end())(*random));
}
