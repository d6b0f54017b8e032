#pragma once

#include "graph/graph.hpp"
#include "kernels/detection/roi_pooling.hpp"

namespace caffe::graph {

// x: (N, C, H, W), regions: (R, 5) -> (R, C / fan_in, height, width). The regions get no gradient.
Value RoiPool(Value x, Value regions, const kernels::RoiGrid& grid);

}  // namespace caffe::graph
