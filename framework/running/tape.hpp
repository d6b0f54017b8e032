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
  // For each of the program's entries. One that a backward pass has consumed is empty.
  std::vector<graph::Operand> values;
  // For each slot, that of its blob's data when the pass ended.
  std::vector<uint64_t> versions;
  // By slot, for the tops whose size depended on the data.
  std::map<int, Shape> found_shapes;
};

}  // namespace caffe
