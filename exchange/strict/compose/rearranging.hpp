// Moving elements about, with the layers of Caffe 1.0. On constants
// these give constants, and add no layer. Axes are 0 or more. The layers work with any batch size,
// so long as the batch stays the first axis.
#pragma once

#include <vector>

#include "exchange/strict/compose/net_builder.hpp"

namespace caffe::compose {

Operand Reshaped(NetBuilder& net, const Operand& x, const Shape& shape);

Operand Joined(NetBuilder& net, const OperandList& parts, int axis);

// Consecutive pieces that make up the axis.
OperandList Pieces(NetBuilder& net, const Operand& x, int axis,
                   const std::vector<int64_t>& lengths);
Operand Piece(NetBuilder& net, const Operand& x, int axis, int64_t start, int64_t length);

// Any positions of the axis, in any order.
Operand Taken(NetBuilder& net, const Operand& x, int axis, const std::vector<int64_t>& positions);

Operand Tiled(NetBuilder& net, const Operand& x, int axis, int64_t times);

// Broadcast to `shape`, as NumPy does.
Operand Expanded(NetBuilder& net, const Operand& x, const Shape& shape);

// Negative padding crops.
Operand Padded(NetBuilder& net, const Operand& x, int axis, int64_t before, int64_t after,
               float value);

// Multiplies each vector along the axis by `matrix`: (new size, old size). Where the matrix has a
// 0, an infinite element gives NaN.
Operand Mixed(NetBuilder& net, const Operand& x, int axis, const Tensor& matrix);

// A shape of four axes, for Pooling, whose rows are the axes of `shape` in [first, last).
Shape AsImageRows(const Shape& shape, int first, int last);

}  // namespace caffe::compose
