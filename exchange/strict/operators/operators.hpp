// Rewriting Operator layers as Caffe layers, for the current shapes of their bottoms.
#pragma once

#include "exchange/strict/operators/value.hpp"
#include "framework/layer.hpp"

namespace caffe::strict {

// Returns the tops. Those that depend only on shapes and constants are constants, and add no
// layers.
Values RewriteOperatorLayer(Layer<float>& layer, const Values& bottoms, int top_count,
                            NetBuilder& net);

// What an Operator layer gives by itself: see compose::TopsOf. Its options give none of `inputs`,
// of which those that are left out are undefined.
OperandList OutputsOf(const OperatorParameter& param, const OperandList& inputs, int count = 1);

}  // namespace caffe::strict
