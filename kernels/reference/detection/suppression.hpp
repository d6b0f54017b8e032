#pragma once

#include <cstdint>
#include <vector>

#include "base/function_ref.hpp"
#include "kernels/detection/detections.hpp"

namespace caffe::kernels::reference {

struct Candidate {
  float score;  // Never NaN.
  int64_t index;
};

struct Survivor {
  float score;
  int64_t index;
  Box box;
};

// Keeps the `count` best, or all if that is negative, by falling score and then by rising index.
void KeepBest(int64_t count, std::vector<Candidate>* candidates);

// By falling score. It asks only for the boxes that it has to look at.
std::vector<Survivor> Suppress(std::vector<Candidate> candidates, FunctionRef<Box(int64_t)> box_of,
                               const Suppression& rules, BoxUnit unit);

}  // namespace caffe::kernels::reference
