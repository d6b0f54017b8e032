// Splits and merges attention heads. ONNX gives a sequence in one of two forms: (N, L, heads x E)
// or (N, heads, L, E).
#pragma once

#include <algorithm>

#include "base/check.hpp"
#include "graph/ops/matmul.hpp"
#include "graph/ops/shape.hpp"
#include "layers/operators/node.hpp"

namespace caffe::operators {

// Converts an input of either form to (N, heads, L, E). For an input with three axes, the attribute
// named `count` gives the number of heads.
inline Value SplitHeads(const Node& node, int input, const char* count) {
  const Value x = node.real(input);
  DOPPIO_REQUIRE(x.rank() == 3 || x.rank() == 4,
                 "its input number {} is {}, but must have three or four axes.", input + 1,
                 x.shape());
  if (x.rank() == 4) {
    const int64_t heads = node.Int(count, 0);
    DOPPIO_REQUIRE(heads == 0 || heads == x.size(1), "{} is {}, but its input of {} has {} heads.",
                   count, heads, x.shape(), x.size(1));
    return x;
  }
  const int64_t heads = node.Int(count);
  DOPPIO_REQUIRE(heads >= 1 && x.size(2) % heads == 0,
                 "{} is {}, but must divide the {} features of its input of {}.", count, heads,
                 x.size(2), x.shape());
  const Shape by_position = {x.size(0), x.size(1), heads, x.size(2) / heads};
  return graph::Transpose(graph::Reshape(x, by_position), {0, 2, 1, 3});
}

// Converts y, which is (N, heads, L, E), to the form of the node's first input.
inline Value MergeHeadsLikeInput(const Node& node, Value y) {
  if (node.input(0).rank() == 4) {
    return y;
  }
  const Value by_position = graph::Transpose(y, {0, 2, 1, 3});
  return graph::Reshape(by_position, {y.size(0), y.size(2), by_position.shape().count(2)});
}

// a: (N, heads, L, K), b: (N, groups, K, M) -> (N, heads, L, M).
inline Value GroupedQueryMatMul(Value a, Value b) {
  const int64_t rows = a.shape().count(1, 3) / std::max<int64_t>(b.size(1), 1);
  const Value y = graph::MatMul(graph::Reshape(a, {a.size(0), b.size(1), rows, a.size(3)}), b);
  return graph::Reshape(y, {y.size(0), a.size(1), a.size(2), b.size(3)});
}

}  // namespace caffe::operators
