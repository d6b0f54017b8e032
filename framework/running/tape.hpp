#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "framework/running/compile.hpp"

namespace caffe {

// The values that one run of a forward program saved for the backward passes of its layers.
struct Tape {
  std::shared_ptr<ForwardProgram> forward;
  // One for each of the program's tape entries. A value that has been freed is empty.
  std::vector<graph::Operand> values;
  // For each slot, the version of its blob's data when the pass ended.
  std::vector<uint64_t> versions;
  // By slot, for the tops whose size depended on the data.
  std::map<int, Shape> found_shapes;
  // For each layer, whether this is still its latest forward pass.
  std::vector<bool> is_latest;
  int64_t layers_when_trimmed = 0;

  // Frees the values needed only by layers that have run again since, once half or more have.
  void Trim();
};

}  // namespace caffe
