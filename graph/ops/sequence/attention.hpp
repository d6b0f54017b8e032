#pragma once

#include "graph/graph.hpp"

namespace caffe::graph {

// softmax(scale queries keys^T) values, for each head. If `causal`, query i sees keys 0 to i.
// queries: (N, heads, L, E), keys: (N, heads, S, E), values: (N, heads, S, V) -> (N, heads, L, V).
// The result lies in memory as (N, L, heads, V), so joining its heads copies nothing.
Value Attention(Value queries, Value keys, Value values, double scale, bool causal);

}  // namespace caffe::graph
