// Taking out work that changes nothing, or whose result seldom changes.
#pragma once

#include <vector>

#include "graph/passes/schedule.hpp"

namespace caffe::graph {

// The first value of which `value` is an Identity, or else `value`.
int WithoutIdentities(const Graph& graph, int value);
// The same for views of any kind.
int WithoutViews(const Graph& graph, int value);

// Makes every node read past the Identities, such as those of Split layers.
void FoldIdentities(Graph* graph);

// What a program computes once, and keeps until one of the weights that it depends on changes.
enum class Folded {
  kNothing,
  kConstants,  // What depends on no input: for training, where the weights change at each step.
  kWeights,    // Also what depends only on weights.
};

// For each node, whether it is among those.
std::vector<bool> FoldedNodes(const Graph& graph, const Schedule& schedule, Folded folded);

}  // namespace caffe::graph
