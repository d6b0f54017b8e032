// Between tensors and the stored form of a blob.
#pragma once

#include "base/shape.hpp"
#include "base/tensor.hpp"

namespace caffe {

class BlobProto;
class BlobShape;

Shape ShapeOf(const BlobShape& shape);
// (num, channels, height, width), if the blob has a legacy shape.
Shape ShapeOf(const BlobProto& blob);
// Whether the shape is given in the four old fields, which pad a shorter one with 1s in front.
bool HasLegacyShape(const BlobProto& blob);

// A copy of the values, as float32 or float64. Throws if they are too few or many for the shape.
Tensor DataOf(const BlobProto& blob);
// The same for the gradient; undefined if the blob has none.
Tensor DiffOf(const BlobProto& blob);

// Replaces `blob`. `diff` may be undefined. float64 is stored as double, all else as float.
void ToBlobProto(const Tensor& data, const Tensor& diff, BlobProto* blob);

}  // namespace caffe
