#pragma once

#include <vector>

#include "base/tensor.hpp"
#include "proto/caffe.pb.h"

namespace caffe::compose {

// What a layer can take: a blob of the net that is being built, or a constant.
struct Operand {
  Operand() = default;
  explicit Operand(const Tensor& value)
      : shape(value.shape()), type(value.type()), constant(value) {}
  Operand(int blob, const Shape& shape) : blob(blob), shape(shape) {}

  bool defined() const { return blob >= 0 || is_constant(); }
  bool is_constant() const { return constant.defined(); }
  int rank() const { return shape.rank(); }

  int blob = -1;
  Shape shape;
  ElementType type = ElementType::kFloat32;  // The logical type. Caffe's blobs all hold floats.
  Tensor constant;
};
using OperandList = std::vector<Operand>;

bool AreConstants(const OperandList& operands);

// Throws unless a constant of this shape fits in a caffemodel. Call it before allocating one.
void RequireStorable(const Shape& shape);

// Sets a layer up on its own, in the TEST phase, and returns the shapes and types of its tops. The
// tops are constants if they depend only on shapes, or if the layer has bottoms and those are all
// constants. Reshapes any `weights` as the layer needs. Throws if a shape depends on data.
OperandList TopsOf(LayerParameter param, const OperandList& bottoms, int top_count = 1,
                   std::vector<Tensor>* weights = nullptr);

}  // namespace caffe::compose
