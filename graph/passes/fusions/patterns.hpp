// The patterns of the tables in fuse.cpp.
#pragma once

#include "graph/passes/schedule.hpp"

namespace caffe::graph {

// Rewrites every match among the scheduled nodes, and says whether there was one.
using Pattern = bool (*)(const Schedule& schedule, Graph* graph);

// The gradients of an activation, a shift, a scale and Standardize, in two passes over memory.
bool FuseBatchNormGradients(const Schedule& schedule, Graph* graph);

// The gradient of a ReLU, and that of the bias before it, in one pass.
bool FuseBiasGradients(const Schedule& schedule, Graph* graph);

// Conv or Gemm, then scales, shifts and stored statistics for each channel, a sum, an activation.
// After a Gemm, those may see its rows under several axes.
bool FuseProductEpilogues(const Schedule& schedule, Graph* graph);

// The same after Standardize.
bool FuseBatchNormEpilogues(const Schedule& schedule, Graph* graph);

// A convolution whose result only strided 1 x 1 convolutions read computes just what they read.
bool MoveStridesUp(const Schedule& schedule, Graph* graph);

// Convolutions whose results are joined by channel write their parts of the joined tensor.
bool WriteIntoConcats(const Schedule& schedule, Graph* graph);

// Connected elementwise operations whose results have one shape.
bool FuseElementwiseChains(const Schedule& schedule, Graph* graph);

// The others are for a GPU.

// The gradient of a layer normalisation, and its sum with that of the residual path.
bool FuseNormResiduals(const Schedule& schedule, Graph* graph);

// The gradients of a product of matrices, which then round the factor that they share once.
bool FuseGemmGradients(const Schedule& schedule, Graph* graph);

// The gradient of attention reads the forward pass's result and statistics, and saves a pass.
bool ReuseAttentionStatistics(const Schedule& schedule, Graph* graph);

// The gradient of a softmax loss reads the scores, so that no probabilities are stored.
bool SkipProbabilities(const Schedule& schedule, Graph* graph);

}  // namespace caffe::graph
