#pragma once

#include <string>

#include "base/function_ref.hpp"
#include "graph/graph.hpp"

namespace caffe::graph {

// What the caller calls the parts of a graph. An empty name is left out.
struct Names {
  FunctionRef<std::string(int value)> of_input;
  FunctionRef<std::string(int port)> of_port;
  FunctionRef<std::string(Origin)> of_origin;
};

// The nodes that would run, one a line, in order:
//   %7: 64 x 500 = Gemm(%5, ip1.0, ip1.1) transB=1 epilogue=Relu  # ip1 to relu1
// With `lifetimes`, each line also names the values whose memory is given up after it.
std::string Print(const Graph& graph, const Names& names, bool lifetimes = false);

}  // namespace caffe::graph
