#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace caffe::graph {

// The nodes that some Output depends on, stopping at values that the caller supplies.
struct Schedule {
  // A topological order: as the nodes were added, but each after its producers, and each Output as
  // early as possible.
  std::vector<int> order;
  // For each value, the nodes that read it, listed once for each input that does.
  std::vector<Ids> readers;

  // The one node that reads a value, or -1.
  int OnlyReader(int value) const { return readers[value].size() == 1 ? readers[value][0] : -1; }
};

Schedule ScheduleOf(const Graph& graph);

// An operation that prepares the value, if all its readers accept it prepared; else null. Outputs
// accept prepared values.
const Operation* ReaderOfPrepared(const Graph& graph, const Schedule& schedule, int value);

}  // namespace caffe::graph
