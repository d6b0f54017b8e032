// Randomness is an input like any other: a key, which stands for a stream. The same key gives the
// same draws, so a backward pass can make them again.
#pragma once

#include "base/random.hpp"
#include "graph/graph.hpp"

namespace caffe::graph {

Type RandomKeyType();
Tensor KeyOf(Random stream);
Random StreamOf(const Tensor& key);

// Multiplies each element by 0 with the chance `ratio`, and otherwise by `gain`.
Value Dropout(Value x, Value key, double ratio, double gain);

}  // namespace caffe::graph
