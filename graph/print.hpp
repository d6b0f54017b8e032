#pragma once

#include <string>

#include "base/function_ref.hpp"
#include "graph/graph.hpp"

namespace caffe::graph {

// The caller's names for the parts of a graph. An empty name is not printed.
struct Names {
  FunctionRef<std::string(int value)> of_input;
  FunctionRef<std::string(int port)> of_port;
  FunctionRef<std::string(Origin)> of_origin;
};

// Prints the nodes that would run, one per line, in order:
//   %7: 64 x 500 = Gemm(%5, ip1.0, ip1.1) transB=1 epilogue=Relu  # ip1 to relu1
// With `lifetimes`, each line also names the values whose memory is freed after it.
std::string Print(const Graph& graph, const Names& names, bool lifetimes = false);

}  // namespace caffe::graph
