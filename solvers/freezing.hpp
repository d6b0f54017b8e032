// The solver's `freeze` patterns.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// Makes the batch normalisation layers that match the patterns use their stored statistics.
void FreezeStatistics(const SolverParameter& solver, NetParameter* definition);

// Freezes the weights of the matching layers. Throws if a pattern matches no layer with weights.
template <typename Dtype>
void FreezeWeights(const SolverParameter& solver, Net<Dtype>* net);

}  // namespace caffe
