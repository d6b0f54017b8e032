// Identity elimination and constant folding.
#pragma once

#include <vector>

#include "graph/passes/schedule.hpp"

namespace caffe::graph {

// Follows a chain of Identity nodes back from `value`, and returns the value at its start.
int WithoutIdentities(const Graph& graph, int value);
// The same for views of any kind.
int WithoutViews(const Graph& graph, int value);

// Makes every node bypass Identity nodes, such as those of Split layers.
void FoldIdentities(Graph* graph);

// Which values a program computes once, and caches until a weight that they depend on changes.
enum class Folded {
  kNothing,
  kConstants,  // Values that depend on no input. For training, where weights change at each step.
  kWeights,    // Also values that depend only on weights.
};

// For each node, whether it is folded.
std::vector<bool> FoldedNodes(const Graph& graph, const Schedule& schedule, Folded folded);

}  // namespace caffe::graph
