#pragma once

#include <vector>

#include "kernels/detection/matching.hpp"
#include "kernels/reference/detection/objects.hpp"

namespace caffe::kernels::reference {

// What becomes of one box.
struct Assignment {
  const GroundTruthObject* object = nullptr;
  float overlap = 0;  // The most that it has with any object.
  bool skipped = false;
};

// One for each of `boxes`, pointing into `objects`.
std::vector<Assignment> Assign(const std::vector<Box>& boxes,
                               const std::vector<GroundTruthObject>& objects,
                               const Matching& rules);

}  // namespace caffe::kernels::reference
