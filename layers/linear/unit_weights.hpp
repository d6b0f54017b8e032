#pragma once

#include "graph/value.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

class Lowering;

// The layer's first weight, with each row divided by sqrt(its sum of squares + eps). As in the face
// recognition forks, training overwrites the weight with the result, and the gradient passes
// straight through the normalization.
graph::Value L2NormalizedWeights(Lowering& g, Phase phase, double eps);

}  // namespace caffe
