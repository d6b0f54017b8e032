// Gather and scatter along one axis, for any element type. The axis is not negative. The positions
// must come from a function of positions.hpp, called with the size of that axis. They have the rank
// of x, and along each other axis the size of x or 1.
#pragma once

#include "graph/graph.hpp"
#include "kernels/scattering/elements.hpp"

namespace caffe::graph {

// y[i, j, k] = x[i, positions[i, j, k], k].
Value GatherElements(Value x, Value positions, int axis);

// The same for positions of any shape, which take the place of the axis.
Value GatherSlices(Value x, Value positions, int axis);

// x, after each update has been applied to the element that GatherElements would read for it. Only
// kReplace supports 16-bit floats.
Value ScatterElements(Value x, Value positions, Value updates, int axis, kernels::ScatterRule rule);

}  // namespace caffe::graph
