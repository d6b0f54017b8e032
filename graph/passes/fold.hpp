// Taking out work that changes nothing, or whose result seldom changes.
#pragma once

#include <vector>

#include "graph/passes/schedule.hpp"

namespace caffe::graph {

// The first value of which `value` is an Identity, or else `value`.
int WithoutIdentities(const Graph& graph, int value);

// Makes every node read past the Identities, such as those of Split layers.
void FoldIdentities(Graph* graph);

// For each node, whether it depends on nothing but weights and constants. A program can keep its
// results until a weight changes.
std::vector<bool> FoldableNodes(const Graph& graph, const Schedule& schedule);

}  // namespace caffe::graph
