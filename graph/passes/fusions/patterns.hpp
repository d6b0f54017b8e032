// The patterns of the tables in fuse.cpp.
#pragma once

#include "graph/passes/schedule.hpp"

namespace caffe::graph {

// Rewrites every match among the scheduled nodes, and returns whether there was one.
using Pattern = bool (*)(const Schedule& schedule, Graph* graph);

// The gradients of an activation, a shift, a scale and Standardize, in two passes over memory.
bool FuseBatchNormGradients(const Schedule& schedule, Graph* graph);

// The gradient of a ReLU, and that of the bias before it, in one pass.
bool FuseBiasGradients(const Schedule& schedule, Graph* graph);

// Conv or Gemm, followed by per-channel scales, shifts and running statistics, an addition, and an
// activation. After a Gemm, those may apply to a view that splits its rows into several axes.
bool FuseProductEpilogues(const Schedule& schedule, Graph* graph);

// The same after Standardize.
bool FuseBatchNormEpilogues(const Schedule& schedule, Graph* graph);

// If only strided 1 x 1 convolutions read a convolution's result, computes just the positions that
// they read.
bool MoveStridesUp(const Schedule& schedule, Graph* graph);

// Makes convolutions whose results are concatenated by channel write directly into the concatenated
// tensor.
bool WriteIntoConcats(const Schedule& schedule, Graph* graph);

// Connected elementwise operations whose results have one shape.
bool FuseElementwiseChains(const Schedule& schedule, Graph* graph);

// The remaining patterns are for a GPU.

// The gradient of a layer normalisation, and its sum with that of the residual path.
bool FuseNormResiduals(const Schedule& schedule, Graph* graph);

// The gradients of a matrix product, as one node that rounds their shared operand only once.
bool FuseGemmGradients(const Schedule& schedule, Graph* graph);

// Makes the gradient of attention reuse the forward pass's result and statistics, saving a pass.
bool ReuseAttentionStatistics(const Schedule& schedule, Graph* graph);

// Makes the gradient of a softmax loss read the scores, so that no probabilities are stored.
bool SkipProbabilities(const Schedule& schedule, Graph* graph);

}  // namespace caffe::graph
