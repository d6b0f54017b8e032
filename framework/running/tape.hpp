#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "framework/running/compile.hpp"

namespace caffe {

// What one run of a forward program left for the backward passes of its layers.
struct Tape {
  std::shared_ptr<ForwardProgram> forward;
  // For each of the program's entries. One that has been given up is empty.
  std::vector<graph::Operand> values;
  // For each slot, that of its blob's data when the pass ended.
  std::vector<uint64_t> versions;
  // By slot, for the tops whose size depended on the data.
  std::map<int, Shape> found_shapes;
  // For each layer, whether this is still its latest forward pass.
  std::vector<bool> is_latest;
  int64_t layers_when_trimmed = 0;

  // Gives up the values that only the other layers need, once they are half or more.
  void Trim();
};

}  // namespace caffe
