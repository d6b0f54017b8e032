// Conversion between tensors and BlobProto.
#pragma once

#include "base/shape.hpp"
#include "base/tensor.hpp"

namespace caffe {

class BlobProto;
class BlobShape;
class QuantizationProto;
enum Element_Type : int;  // NOLINT(readability-identifier-naming): protoc names it.

Shape ShapeOf(const BlobShape& shape);
// (num, channels, height, width), if the blob has a legacy shape.
Shape ShapeOf(const BlobProto& blob);
// Whether the shape is given in the four old fields, which pad a shorter one with 1s in front.
bool HasLegacyShape(const BlobProto& blob);

ElementType TypeOf(Element_Type type);
Element_Type ToTypeProto(ElementType type);
Quantization QuantizationOf(const QuantizationProto& stored);
void ToQuantizationProto(const Quantization& quantization, QuantizationProto* stored);

// A copy of the values, in their stored type and with their quantisation. Throws if they are too
// few or many for the shape.
Tensor DataOf(const BlobProto& blob);
// The same for the gradient; undefined if the blob has none.
Tensor DiffOf(const BlobProto& blob);

// Replaces `blob`. `data` keeps its type, though Caffe reads only float32 and float64. `diff` may
// be undefined, and is stored as one of those two.
void ToBlobProto(const Tensor& data, const Tensor& diff, BlobProto* blob);

// Like DataOf and ToBlobProto, but the source's memory is released as it is read, so the values are
// never in memory twice. TakeData leaves `blob` empty. MoveToBlobProto copies a tensor that is
// shared with other handles.
Tensor TakeData(BlobProto* blob);
void MoveToBlobProto(Tensor data, BlobProto* blob);

}  // namespace caffe
