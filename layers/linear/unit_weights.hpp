#pragma once

#include "graph/value.hpp"
#include "proto/caffe.pb.h"

namespace caffe {

class Lowering;

// The layer's first weight, with each row divided by sqrt(its sum of squares + eps). As in the
// forks for faces, training stores the result, and the weight gets the result's gradient.
graph::Value UnitWeights(Lowering& g, Phase phase, double eps);

}  // namespace caffe
