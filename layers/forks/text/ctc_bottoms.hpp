// The bottoms that WarpCTCLoss and CTCGreedyDecoder share.
#pragma once

#include "graph/value.hpp"

namespace caffe {

class Lowering;

struct CtcBottoms {
  // Throws if their shapes are inconsistent. A `blank_index` of -1 is the last class.
  CtcBottoms(const Lowering& g, int blank_index);

  graph::Value scores;  // (steps, samples, classes).
  graph::Value labels;  // (samples, labels). Undefined if there is no second bottom.
  int64_t blank;
};

}  // namespace caffe
