#pragma once

#include <cmath>
#include <vector>

#include "exchange/strict/compose/net_builder.hpp"

namespace caffe::strict {

using compose::NetBuilder;
using compose::Operand;
using compose::OperandList;

struct Range {
  double least = -HUGE_VAL;
  double most = HUGE_VAL;
};

// The values that `type` can hold. No upper bound from 32 bits on, as those types hold every
// integer that a float blob represents exactly.
Range RangeOf(ElementType type);

// A blob or a weight of the old net, as the new one has it.
struct Value : Operand {
  Value() = default;
  explicit Value(const Operand& operand) : Operand(operand), range(RangeOf(operand.type)) {}

  Value StandingFor(ElementType original) const {
    Operand typed = *this;
    typed.type = original;
    return Value(typed);
  }

  Range range;          // Of a blob's elements.
  bool learns = false;  // True for a constant derived from a trainable weight.
};
using Values = std::vector<Value>;

}  // namespace caffe::strict
