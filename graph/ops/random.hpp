// Random operations take a key as an ordinary input, which identifies a random stream. The same key
// gives the same numbers, so a backward pass can regenerate them.
#pragma once

#include "base/random.hpp"
#include "graph/graph.hpp"

namespace caffe::graph {

Type RandomKeyType();
Tensor KeyOf(Random stream);
Random StreamOf(const Tensor& key);

// Multiplies each element by 0 with probability `ratio`, and otherwise by `gain`.
Value Dropout(Value x, Value key, double ratio, double gain);

}  // namespace caffe::graph
