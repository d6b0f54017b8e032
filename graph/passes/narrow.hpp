// Holding activations in bfloat16 from one kernel to the next, which halves their memory and its
// traffic.
#pragma once

#include "base/function_ref.hpp"
#include "graph/graph.hpp"

namespace caffe::graph {

// Makes a convolution's result bfloat16, and with it all that is normalised, pooled or worked out
// elementwise from it, if all that ends in products and sums. So a value that the caller reads is
// never narrowed, nor one that it follows from without a product or a sum over pixels between them.
// On a GPU the same goes for the results of Gemm, attention and layer normalisation. That last
// takes no narrow input, so a transformer's residual stream stays in float32.
//
// Given values may be bfloat16 already. `takes_narrow` says which Outputs can take one, by port. It
// comes after Fuse, and returns whether any value is narrow.
bool NarrowActivations(Backend backend, FunctionRef<bool(int port)> takes_narrow, Graph* graph);

}  // namespace caffe::graph
