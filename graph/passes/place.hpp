// When each value's memory is given up.
//
// A kernel takes its results, in the layout that suits it, from the context's allocator. So this
// fixes lifetimes, and the allocator turns them into addresses: an Arena gives the same ones at
// each run of a program.
#pragma once

#include <vector>

#include "graph/passes/schedule.hpp"

namespace caffe::graph {

// For each node, the values that no later one reads.
std::vector<Ids> LastReads(const Graph& graph, const Schedule& schedule);

// Bytes of memory, counted from when a program starts.
struct Footprint {
  int64_t peak = 0;  // With kernels' scratch space.
  int64_t at_end = 0;
};

// What running the graph would take. The `surrendered` inputs are freed after their last read, and
// the values of the Outputs whose port is not among the `dropped` ones stay.
Footprint EstimateMemory(const Graph& graph, const Context& context,
                         const std::vector<int>& surrendered, const std::vector<int>& dropped);

}  // namespace caffe::graph
