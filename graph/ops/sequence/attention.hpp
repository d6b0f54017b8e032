#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

struct AttentionOptions {
  double scale = 1;
  bool causal = false;  // Query i attends to keys 0 to i.
  // Optional. Added to the scores, (N, heads, L, S), to which it broadcasts. A bool mask is false
  // where a query may not attend to a key.
  Value mask = {};
  // The dropout probability of the attention weights. Above 0, `random_key` is required.
  double dropout_ratio = 0;
  Value random_key = {};
};

// dropout(softmax(scale queries keys^T + mask)) values, for each head.
// queries: (N, heads, L, E), keys: (N, groups, S, E), values: (N, groups, S, V)
// -> (N, heads, L, V).
// As in grouped-query attention, each heads / groups consecutive heads share keys and values. An N
// of 1 broadcasts. A query whose keys are all masked gives zeros, and passes no gradient back. The
// result's memory order is (N, L, heads, V), so concatenating its heads copies nothing.
Value Attention(Value queries, Value keys, Value values, const AttentionOptions& options);

// What to add to scores of the type `element`: 0 where `seen`, of any type, is above 0, and
// elsewhere minus infinity. No gradient flows through it.
Value AdditiveMask(Value seen, ElementType element);

// Softmax along the last axis, but with zeros where all the scores are minus infinity.
Value MaskedSoftmax(Value scores);

}  // namespace caffe::graph
