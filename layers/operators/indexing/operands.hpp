// What the operators that move elements have in common.
#pragma once

#include <algorithm>

#include "base/check.hpp"
#include "base/limits.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/node.hpp"

namespace caffe::operators {

// Converts the values to a common element type. If they all have the same type, they keep it.
inline Values CastIfTypesDiffer(const Node& node, const Values& values) {
  const bool same = std::all_of(values.begin(), values.end(),
                                [&](Value x) { return x.element() == values.front().element(); });
  return same ? values : node.PromoteTypes(values);
}

// Throws if a size is negative, or if their product overflows.
inline Shape OverflowCheckedShape(const Shape& shape) {
  shape.count();
  return shape;
}

// A view takes no memory, but its readers visit every element. So this throws if a copy of it would
// exceed the memory limit.
inline Value ExpandedTo(const Shape& shape, Value x) {
  DOPPIO_REQUIRE(static_cast<size_t>(shape.count()) <= MemoryLimit() / SizeOf(x.element()),
                 "out of memory: its result of {} is larger than the process may use.", shape);
  return graph::Expand(x, shape);
}

}  // namespace caffe::operators
