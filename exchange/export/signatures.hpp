// The first opset that has each ONNX operator, and the element types that it supports.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/element_type.hpp"

namespace caffe::to_onnx {

// One bit for each element type.
using TypeSet = uint32_t;

struct Signature {
  // The type to cast inputs of type `given` to: that type if supported, else a wider one.
  ElementType TypeToComputeIn(ElementType given, int opset) const;

  // The first opset with the operator. 11 also stands for earlier ones, which are never exported.
  int since;
  // One letter for each input or output; the last letter repeats:
  //   T  one of `types`, the same for all that are marked so
  //   t  the same type as T, but this input does not influence its choice
  //   f  float32       i  int64       n  int32       b  bool       a  any
  //   m  a mask: bool or float32      w  int64, or a real type
  //   a digit: the type of that input, or uint8 without it
  // An attribute such as `to` overrules the first output's.
  std::string_view inputs;
  std::string_view outputs;
  // The types for which both ONNX and ONNX Runtime support the operator.
  TypeSet types = 0;
  int integers_since = 0;
  // A node must have this many outputs, even if they are not read.
  int least_outputs = 1;
};

// Throws if there is no such operator.
const Signature& SignatureOf(const std::string& op);

}  // namespace caffe::to_onnx
