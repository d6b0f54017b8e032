// Running and describing the graphs of tests.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/program.hpp"

namespace caffe::graph {

// The given values, by their numbers.
using Feed = std::map<int, Operand>;

const Context& TunedContext();

// Uniform, and of numbers that a float holds whatever the type.
Tensor UniformTensor(const Type& type, uint64_t seed, double low = -1, double high = 1);
// Such a tensor for each given value. Those of one axis, such as variances, are positive.
Feed RandomFeed(const Graph& graph, Layout layout = Layout::kPlain);

// Marks weights as not being trained. They go to int8 if their product's input is to be bytes.
void MakeSteady(const kernels::Rounding& input, Operand* weights);

// Adds an Output for each, with the ports 0, 1 and so on.
void AddOutputs(const Values& values);

// What the Outputs get, by port.
Tensors RunProgram(Program* program, const Context& context, const Feed& feed);
Tensors RunGraph(const Graph& graph, const Context& context, const Feed& feed);

// After the passes that a net runs.
Graph Fused(Graph graph);

// Each step that computes, and is no view, with its attributes: such as "Conv epilogue=Relu".
std::vector<std::string> StepNames(const Graph& graph);

}  // namespace caffe::graph
