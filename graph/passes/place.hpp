// Liveness analysis: when each value's memory is freed.
//
// A kernel allocates its results from the context's allocator, in the layout that it prefers. So
// this pass decides only lifetimes, and the allocator chooses addresses. An Arena gives the same
// addresses at each run of a program.
#pragma once

#include <vector>

#include "graph/passes/schedule.hpp"

namespace caffe::graph {

// For each node, the values of which it is the last reader.
std::vector<Ids> LastReads(const Graph& graph, const Schedule& schedule);

// Bytes of memory, counted from when a program starts.
struct Footprint {
  int64_t peak = 0;  // With kernels' scratch space.
  int64_t at_end = 0;
};

// The memory that running the graph would use. The `surrendered` inputs are freed after their last
// read. The values of Outputs stay allocated, unless their port is in `dropped`.
Footprint EstimateMemory(const Graph& graph, const Context& context,
                         const std::vector<int>& surrendered, const std::vector<int>& dropped);

}  // namespace caffe::graph
