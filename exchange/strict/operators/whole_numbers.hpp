// Blobs hold floats, which can emulate integers unless an operation needs rounding or overflows.
#pragma once

#include "exchange/strict/operators/node.hpp"

namespace caffe::strict {

// The range of the node's results. Throws if the node rounds, or could overflow.
Range RangeOfResults(const Node& node);

}  // namespace caffe::strict
