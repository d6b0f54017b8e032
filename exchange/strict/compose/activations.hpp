// The activations that Caffe 1.0 lacks, built from its layers unless the target has the layer type.
#pragma once

#include "exchange/strict/compose/net_builder.hpp"

namespace caffe::compose {

// A bound at or beyond the largest float means no bound.
Operand Clipped(NetBuilder& net, const Operand& x, float low, float high);

// slope * x + shift, clipped to [0, 1].
Operand HardSigmoid(NetBuilder& net, const Operand& x, float slope, float shift);
Operand HardSwish(NetBuilder& net, const Operand& x);
Operand Swish(NetBuilder& net, const Operand& x, float beta);

// Throws for exact GELU, unless the target has that layer or allows the tanh approximation.
Operand Gelu(NetBuilder& net, const Operand& x, bool approximate);

}  // namespace caffe::compose
