// Stores activations in bfloat16 between kernels, which halves their memory and memory traffic.
#pragma once

#include "base/function_ref.hpp"
#include "graph/graph.hpp"

namespace caffe::graph {

// Stores a convolution's result in bfloat16, along with everything computed from it by
// normalisation, pooling or elementwise operations, provided that all of those paths end in a
// product (Conv or Gemm) or a sum. So a value that the caller reads stays in float32, and so do the
// values that it is computed from, back to the nearest product or sum over pixels. On a GPU the
// same applies to the results of Gemm, attention and layer normalisation. Layer normalisation takes
// no bfloat16 input, so a transformer's residual stream stays in float32.
//
// Values that the caller supplies may be bfloat16 already. `takes_narrow` says which Outputs accept
// bfloat16, by port. Runs after Fuse, and returns whether any value is in bfloat16.
bool StoreActivationsInBfloat16(Backend backend, FunctionRef<bool(int port)> takes_narrow,
                                Graph* graph);

}  // namespace caffe::graph
