// The solver's `freeze` patterns.
#pragma once

#include "framework/net.hpp"

namespace caffe {

// Has the batch normalisations that the patterns name use their stored statistics.
void FreezeStatistics(const SolverParameter& solver, NetParameter* definition);

// Stops the layers that they name from learning. Throws if a pattern names none that has weights.
template <typename Dtype>
void FreezeWeights(const SolverParameter& solver, Net<Dtype>* net);

}  // namespace caffe
