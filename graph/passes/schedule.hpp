#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace caffe::graph {

// The nodes that some Output depends on, short of given values.
struct Schedule {
  // In the order that they were added, but each after those it reads, and each Output as early as
  // it can be.
  std::vector<int> order;
  // For each value, those that read it, once for each input.
  std::vector<Ids> readers;

  // The one node that reads a value, or -1.
  int OnlyReader(int value) const { return readers[value].size() == 1 ? readers[value][0] : -1; }
};

Schedule ScheduleOf(const Graph& graph);

// An operation that prepares the value, if all its readers take it so; else null. Outputs do.
const Operation* ReaderOfPrepared(const Graph& graph, const Schedule& schedule, int value);

}  // namespace caffe::graph
