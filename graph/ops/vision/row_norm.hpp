#pragma once

#include <cstdint>

#include "graph/graph.hpp"

namespace caffe::graph {

// Normalises each of `groups` equal groups of an item's channels to mean 0 and variance 1, then
// scales and shifts each channel. Layer normalisation is the case of two axes and one group.
// x: (N, C, ...), and an optional scale and shift: (C) -> (N, C, ...).
Value GroupNormalization(Value x, Value scale, Value shift, int64_t groups, double eps);

// Gives the gradients of x, the scale and the shift.
class GroupNormalizationGradientOp final : public Operation {
 public:
  // The statistics are three inputs. Only a fusion sets the addend, which is added to the gradient
  // of x.
  enum Input { kX, kScale, kDy, kStatistics, kAddend = kStatistics + 3 };

  const char* name() const override { return "GroupNormalizationGradient"; }
  Types Infer(const Values& x) const override;
  Tensors Run(const Call& x) const override;
  bool AcceptsBfloat16(int input) const override { return input == kDy; }
  bool bfloat16_only_on_gpu() const override { return true; }
};

}  // namespace caffe::graph
