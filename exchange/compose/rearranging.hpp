// Moving elements about, with the layers of Caffe 1.0 unless a comment says otherwise. On constants
// these give constants, and add no layer. Axes are 0 or more. The layers work with any batch size,
// so long as the batch stays the first axis.
#pragma once

#include <utility>
#include <vector>

#include "exchange/compose/net_builder.hpp"

namespace caffe::compose {

Operand Reshaped(NetBuilder& net, const Operand& x, const Shape& shape);

// Axis i of the result is axis order[i] of x. It takes a Permute layer.
Operand Permuted(NetBuilder& net, const Operand& x, const Shape& order);

// What x is a permutation of, and the order: x itself, unless a Permute layer made it.
std::pair<Operand, Shape> BeforePermuting(const NetBuilder& net, const Operand& x);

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

// A margin below 0 cuts.
Operand Padded(NetBuilder& net, const Operand& x, int axis, int64_t before, int64_t after,
               float value);

// Each line along the axis, multiplied by `matrix`: (new size, old size). Never a constant.
Operand Mixed(NetBuilder& net, const Operand& x, int axis, const Tensor& matrix);

// A matrix of zeros for Mixed.
Tensor NewMixingMatrix(int64_t rows, int64_t columns);

// A shape of four axes, for Pooling, whose rows are the axes of `shape` in [first, last).
Shape AsImageRows(const Shape& shape, int first, int last);

}  // namespace caffe::compose
